#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/explain/explanation.hpp"

/// Finds the verdicts that `judge_jobs` gives to the jobs of a question.
namespace glidepath::explain {

/// Idle jobs that the planner cannot tell apart. It points into the cycle, or into the jobs that were found.
struct Lot {
  const std::string* schedd;
  const Queue* queue;
  const JobShape* shape;
  std::uint32_t lot;
  Count count;
  std::vector<Outcome> like_jobs{};  // Of all in the cycle that are like them, whatever their cluster.
  bool is_preview = false;

  /// Nothing unless the shape's example is known to be of this lot.
  [[nodiscard]] std::optional<std::string> example() const;

  /// A shape of so many of these jobs, and no others.
  [[nodiscard]] JobShape shape_of(Count jobs) const;
};

struct JudgedLots {
  std::vector<Lot> lots;
  std::optional<cycle::Cycle> preview{};  // The cycle planned again, with the jobs that it had not seen.
};

/// Adds to the one with the same verdict and reason, if there is one.
void add_outcome(std::vector<Outcome>& outcomes, const Outcome& more);

JudgedLots lots_of_owner(const cycle::Cycle& cycle, const health::Problems& problems,
                         const Question& question);
JudgedLots lots_among(const cycle::Cycle& cycle, const health::Problems& problems, const FoundJobs& found);

}  // namespace glidepath::explain
