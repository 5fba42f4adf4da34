#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/enum.hpp"
#include "model/factory.hpp"
#include "report/field_types.hpp"

/// What goes wrong at sites. It is only reported: no request or removal depends on it.
namespace glidepath::health {

/// docs/reference/monitoring.md defines each. They are listed in this order.
NAMED_ENUM(ProblemKind, not_submitted, failing_validation, held, not_joining, starved, stranded, not_starting,
           not_sent)

constexpr const char* remedy_for_not_sent =
    "replace a credential that has expired or is missing, which takes no reload; `glidepath check` tries "
    "each "
    "one, and each Factory's collector";

struct Problem {
  ProblemKind name;
  report::Timestamp since;
  std::string detail, remedy;
};

/// One group's problems at one entry.
struct EntryProblems {
  std::string site;
  std::optional<PilotCounts> last_count;
  std::vector<Problem> problems;
};

using Problems = std::map<GroupEntry, EntryProblems>;

}  // namespace glidepath::health
