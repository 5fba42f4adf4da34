#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/enum.hpp"
#include "base/time.hpp"
#include "model/factory.hpp"

/// What goes wrong at sites. It is only reported: no request or removal depends on it.
namespace glidepath::health {

/// docs/monitoring.md defines each. They are listed in this order.
NAMED_ENUM(ProblemKind, failing_validation, held, not_joining, starved, stranded, not_starting, not_sent)

struct Problem {
  ProblemKind kind;
  UnixTime since = 0;
  std::string detail;
  std::string remedy;
};

/// One group's problems at one entry.
struct EntryProblems {
  std::string site;
  std::optional<PilotCounts> last_count;
  std::vector<Problem> problems;
};

using Problems = std::map<GroupEntry, EntryProblems>;

}  // namespace glidepath::health
