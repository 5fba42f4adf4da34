#pragma once

#include <map>
#include <string>
#include <vector>

#include "demand/cause_tally.hpp"
#include "report/jobs/verdicts.hpp"

namespace glidepath::report {

/// Names the clause of `jobs` or `match` that rules jobs out. That is slow, and most jobs that one group
/// rules out another takes. So the planner leaves it until a verdict needs it.
class UnmatchedJobs {
 public:
  UnmatchedJobs(const Decisions& decisions, UnixTime now, Texts& texts)
      : decisions_(decisions), now_(now), texts_(texts) {}

  std::string_view why_no_group(const JudgedJobs& jobs);
  std::string_view why_no_entry(const JudgedJobs& jobs, const GroupDecision& group);

 private:
  /// A group's `match`, ready to be put to its entries.
  struct Match {
    std::vector<Expression> clauses;
    std::vector<Operand> entries;
  };

  const Match& match_of(const GroupDecision& group);
  std::string explain_match(const Ad& job, const GroupDecision& group);

  const Decisions& decisions_;
  UnixTime now_;
  Texts& texts_;
  std::map<const GroupDecision*, Match> matches_;
  std::map<std::string, std::string_view> known_;  // By the values that the answer depends on.
  Count tests_left_ = demand::most_entries_explained;
};

}  // namespace glidepath::report
