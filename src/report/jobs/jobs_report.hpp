#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/count.hpp"
#include "base/enum.hpp"
#include "base/json.hpp"
#include "report/field_types.hpp"

/// The waiting jobs by verdict. Each member is a field of the JSON; see docs/reference/verdicts.md.
namespace glidepath::report {

/// From the best to the worst. `unknown` stands before the last three, which it may disprove.
NAMED_ENUM(JobVerdict, slot_free, pilots_asked, unknown, held_back, sites_sick, nowhere)

constexpr bool is_provided_for(JobVerdict verdict) { return verdict <= JobVerdict::pilots_asked; }

/// When the longest-waiting of some jobs became idle.
struct WaitingSince {
  Timestamp time;
  bool or_earlier;
};

struct ExampleJob {
  std::string id, schedd;
};

struct JobRow {
  JobVerdict verdict;
  Count count;
  std::optional<std::string> owner;
  std::string why;
  std::optional<WaitingSince> since;
  std::optional<ExampleJob> example;
};

struct OwnerShare {
  std::optional<std::string> owner;
  Count count;
};

/// The rows of all owners that have one verdict for one reason.
struct JobCause {
  Count count;
  std::string why;
  std::optional<WaitingSince> since;
  std::optional<ExampleJob> example;
  Count owner_count;
  std::vector<OwnerShare> owners;  // The few with most jobs.
};

struct VerdictTotal {
  JobVerdict verdict;
  Count count = 0;
  std::optional<WaitingSince> since{};
  Count cause_count = 0;
  std::vector<JobCause> causes{};  // The few with most jobs.
};

struct JobsSummary {
  Timestamp as_of;
  Count count = 0;
  bool complete = true;  // False while some jobs may not be seen.
  std::vector<std::string> unseen_schedds{};
  std::vector<VerdictTotal> verdicts{};  // One for each, the worst first.

  [[nodiscard]] Count count_of(JobVerdict verdict) const {
    return std::ranges::find(verdicts, verdict, &VerdictTotal::verdict)->count;
  }
};

/// By group, or "" for none. Only the metrics give it.
using JobsByGroup = std::map<std::pair<std::string, JobVerdict>, Count>;

struct JobsReport {
  JobsSummary summary;
  std::vector<JobRow> rows;  // The worst verdict first, and then the most jobs.
  JobsByGroup by_group{};
};

Json to_json(const JobsReport& jobs);
Result<JobsReport> jobs_from_json(const Json& json);

}  // namespace glidepath::report
