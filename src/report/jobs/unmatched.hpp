#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "demand/cause_tally.hpp"
#include "demand/match_index.hpp"
#include "report/jobs/verdicts.hpp"

namespace glidepath::report {

/// Names the clause of `jobs` or `match` that rules jobs out. That is slow, and most jobs that one group
/// rules out another takes. So the planner leaves it until a verdict needs it.
class UnmatchedJobs {
 public:
  UnmatchedJobs(const cycle::CycleInput& input, const Decisions& decisions, Texts& texts)
      : input_(input), decisions_(decisions), texts_(texts) {}

  std::string_view why_no_group(const JudgedJobs& jobs);
  std::string_view why_no_entry(const JudgedJobs& jobs, const GroupDecision& group);

 private:
  /// A group's `match`, ready to be put to its entries and to those that it leaves out.
  class Match {
   public:
    Match(const GroupDecision& group, const cycle::CycleInput& input);
    std::string explain(const Queue& queue, const JobShape& shape);

   private:
    std::vector<Expression> clauses_;
    std::deque<demand::MatchIndex>
        indexes_;  // For each clause, over the selected entries and then the others.
    demand::EntryNames selected_, left_out_;
    EntrySet takes_jobs_;  // Of the selected ones.
  };

  const cycle::CycleInput& input_;
  const Decisions& decisions_;
  Texts& texts_;
  std::map<const GroupDecision*, Match> matches_;
  std::map<std::string, std::string_view> known_;  // By the values that the answer depends on.
  Count kinds_to_explain_ = demand::most_kinds_explained;
};

}  // namespace glidepath::report
