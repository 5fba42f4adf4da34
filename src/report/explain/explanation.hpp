#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cycle/cycle.hpp"
#include "model/job_selection.hpp"
#include "report/health/problem.hpp"
#include "report/jobs/jobs_report.hpp"

/// Puts into words what the planner and the gate did. Every number and verdict is theirs.
///
/// The structs up to `Answer` are `explain --json` and /api/v1/explain, field for field; see
/// docs/reference/commands.md.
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
  std::string example;  // The values that the first of them gave the clauses in `why`.
  std::vector<std::string> entries;
};

NAMED_ENUM(ClauseOf, match, request, requirements, start)

/// The entries from which only this one clause or request keeps a job.
struct Without {
  std::string group;
  ClauseOf part;
  std::string clause;
  std::string summary;
  std::vector<std::string> entries;
};

/// So many jobs have this verdict, for this reason.
struct Outcome {
  report::JobVerdict verdict;
  std::string why;
  Count count;
};

NAMED_ENUM(JobState, idle, running, held, suspended, leaving, unmaterialized, unknown)

/// About one job, or about those of a cluster or an owner that fare alike.
struct JobAnswer {
  std::string about;
  std::string verdict{};  // A sentence, which begins with `verdict_word` or else with `state`.
  std::optional<report::JobVerdict> verdict_word{};
  std::string why{};
  JobState state = JobState::idle;
  std::optional<Count> count{};
  bool preview = false;
  std::vector<Outcome> like_jobs{};   // The most common first.
  std::vector<EntryGroup> reasons{};  // Matches first, then the largest.
  std::vector<Without> without{};     // The largest first.
};

struct Answer {
  std::string time;
  Count cycle = 0;
  std::optional<Count> record{};
  std::vector<std::string> warnings{};
  std::vector<Explanation> explanations{};
  std::vector<JobAnswer> jobs{};
  std::string note{};  // Why there is no answer, or else what an answer about jobs has not judged.
};

std::string to_json(const Answer& answer, int indent = -1);
Result<Answer> answer_from_json(const Json& json);

/// About a job, a cluster or an owner, or else about the entries in the scope.
struct Question {
  std::optional<JobSelection> job{};
  std::optional<std::string> owner{};
  std::string schedd{};  // Empty for all.
  Scope scope{};

  [[nodiscard]] bool is_about_jobs() const { return job || owner; }
  [[nodiscard]] bool covers_schedd(const std::string& name) const { return schedd.empty() || schedd == name; }
};

/// What the schedds said of a question's job or cluster.
struct FoundJobs {
  std::map<std::string, SelectedJobs> by_schedd;
  std::vector<std::string> failures;  // Any of them may hide the job.

  void add(const std::string& schedd, const SourceResult<SelectedJobs>& answer) {
    if (answer) by_schedd[schedd] = *answer;
    if (!answer) failures.push_back(fmt::format("cannot ask schedd {}: {}", schedd, answer.error().detail));
  }
};

/// What to ask a schedd of a job, so that it can be compared with the jobs that the cycle saw.
struct JobReading {
  WantedOfJobs wanted;
  std::optional<AttributeNames> for_start;
};

JobReading reading_as_in(const cycle::CycleInput& input, const std::string& schedd);

/// From the jobs to the request and the gate's ruling, for each entry in the scope that is offered.
Answer entry(const cycle::Cycle& cycle, const health::Problems& problems, const Scope& scope);

/// The jobs' verdicts, and what each entry does for them. An owner's jobs are those that the cycle saw, so no
/// schedd is asked for them.
Answer jobs(const cycle::Cycle& cycle, const health::Problems& problems, const Question& question,
            const FoundJobs& found = {});

}  // namespace glidepath::explain
