#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cycle/cycle.hpp"

/// Puts into words what the planner and the gate did. Every number and verdict is theirs.
///
/// The structs are `explain --json` and /api/v1/explain, field for field; see docs/reference/commands.md.
namespace glidepath::explain {

struct Step {
  std::string subject;
  std::string result;
  std::string why;
};

/// One group's part of an answer.
struct Explanation {
  std::string about;
  std::string group;
  std::string summary{};
  std::vector<Step> steps{};
};

/// The entries that treat a job alike.
struct EntryGroup {
  std::string group;
  bool matches = false;
  std::string why;
  std::string example;  // The values that the first of them gave the clause in `why`.
  std::vector<std::string> entries;
};

struct JobVerdict {
  std::string about;
  std::string verdict{};
  std::vector<EntryGroup> reasons{};  // Matches first, then the largest.
};

struct Answer {
  std::string time;
  std::optional<Count> record{};
  std::vector<std::string> warnings{};
  std::vector<Explanation> explanations{};
  std::vector<JobVerdict> jobs{};  // One for each schedd that has the id.
  std::string note{};              // Empty in an answer about an entry.
};

std::string to_json(const Answer& answer, int indent = -1);

/// From the jobs to the request and the gate's ruling, for each entry of this name that is offered.
Answer entry(const cycle::Cycle& cycle, const Scope& scope);

/// What the schedds said of one job id.
struct FoundJobs {
  std::map<std::string, QueuePtr> by_schedd;  // Each a queue of that job alone.
  std::vector<std::string> caveats;           // Such as a schedd that could not be asked.

  void add(const std::string& schedd, const SourceResult<QueuePtr>& answer) {
    if (!answer) caveats.push_back(fmt::format("cannot ask schedd {}: {}", schedd, answer.error().detail));
    if (answer && !(*answer)->shapes.empty()) by_schedd[schedd] = *answer;
  }
};

/// Whether pilots are asked for on a job's behalf, and where not, why not.
Answer job(const cycle::Cycle& cycle, const Scope& scope, const std::string& id, const FoundJobs& found);

/// Takes CLUSTER.PROCESS, or CLUSTER for its first job.
Result<std::string> parse_job_id(std::string_view text);

}  // namespace glidepath::explain
