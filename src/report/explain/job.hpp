#pragma once

#include <map>

#include "report/explain/explanation.hpp"

namespace glidepath::explain {

/// The entries that treat a job alike.
struct EntryGroup {
  std::string group;
  bool matches = false;
  std::string why;
  std::string example;  // The values that the first of them gave the clause in `why`.
  std::vector<std::string> entries;
};

struct JobExplanation {
  std::string schedd;
  std::string verdict;
  std::vector<EntryGroup> by_reason;  // Matches first, then the largest.
  std::vector<Explanation> by_group;  // With a step for each entry.
};

inline constexpr std::string_view not_judged =
    "Only `jobs` and `match` are judged here. The job's Requirements and the pilots' `start` are not, and "
    "can "
    "still keep it off a slot; see `condor_q -better-analyze`.";

/// Whether pilots are asked for on a job's behalf, and where not, why not. `job` is a queue of it alone.
JobExplanation job(const cycle::Cycle& cycle, const Scope& scope, const std::string& schedd,
                   const QueuePtr& job);

/// What the schedds said of one job id.
struct FoundJobs {
  std::map<std::string, QueuePtr> by_schedd;
  std::vector<std::string> caveats;  // Such as a schedd that could not be asked.

  void add(const std::string& schedd, const SourceResult<QueuePtr>& answer) {
    if (!answer) caveats.push_back(fmt::format("cannot ask schedd {}: {}", schedd, answer.error().detail));
    if (answer && !(*answer)->shapes.empty()) by_schedd[schedd] = *answer;
  }
};

}  // namespace glidepath::explain
