#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/classad/expression.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::explain {

/// The first clause that does not hold, with the values that it read. Empty if all hold.
std::string failing_clause(const Expression& constraint, const Ad& ad);

/// Why the group has no request for an entry that a Factory offers.
std::string why_left_out(const config::Group& group, const Entry& entry, UnixTime now);

/// Nothing if the scope names no group, or one that is there.
std::optional<std::string> no_such_group(const config::Config& config, const Scope& scope);

/// One thing that keeps a job from an entry.
struct Obstacle {
  std::string text;  // Many entries may share it.
  std::string values{};
  std::optional<ClauseOf> part{};  // Nothing if it is no clause or request.
  std::string clause{};
};

/// One for each clause of `match` that does not hold.
std::vector<Obstacle> mismatches(const Expression& match, const Ad& job, const Ad& entry);

Obstacle obstacle_of(const Hindrance& refusal);

/// Such as "without `X` in the job's Requirements".
std::string without(ClauseOf part, std::string_view clause);

}  // namespace glidepath::explain
