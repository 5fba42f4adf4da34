#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cycle/cycle.hpp"
#include "report/health/problem.hpp"
#include "report/jobs/jobs_report.hpp"

namespace glidepath::report {

/// Keeps each text once, so that millions of jobs can point to a few.
class Texts {
 public:
  std::string_view keep(std::string text) { return *texts_.insert(std::move(text)).first; }

 private:
  std::set<std::string> texts_;
};

/// Jobs of one lot that have one verdict. It points into the cycle's input and decisions.
struct JudgedJobs {
  const std::string* schedd;
  const Queue* queue;
  const JobShape* shape;
  std::uint32_t lot;  // See `for_each_lot`.
  JobVerdict verdict;
  Count count;
  std::string_view group;  // That does most for them. Empty if none takes them.
  std::string_view why;

  [[nodiscard]] std::optional<std::string> owner() const { return queue->owner_of(*shape); }

  /// With the group, if there are several and its obstacle is the reason.
  [[nodiscard]] std::string why_in(const config::Config& config) const {
    const bool names_group = config.groups.size() > 1 && !group.empty() && verdict > JobVerdict::unknown;
    return names_group ? fmt::format("in group {}, {}", group, why) : std::string(why);
  }
};

struct Verdicts {
  std::vector<JudgedJobs> jobs;  // In the snapshot's order. A lot whose jobs fare differently has several.
  Texts texts;
};

/// Gives every idle job of the schedds that answered one verdict: the best that any group has for it. The
/// decisions must have been planned from this very input, so a recorded cycle must be replayed first.
Verdicts judge_jobs(const cycle::CycleInput& input, const Decisions& decisions,
                    const health::Problems& problems, const std::optional<std::string>& only_owner = {});

}  // namespace glidepath::report
