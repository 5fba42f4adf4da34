#pragma once

#include "cli/plan/diff.hpp"
#include "cli/plan/sides.hpp"
#include "report/status_report.hpp"

/// The comparisons that make up a Diff.
namespace glidepath::cli {

/// What the top level or one of the file's groups stages, on each side.
struct LevelPair {
  std::string group;  // Empty for the top level.
  const config::Staging *running, *planned;

  [[nodiscard]] std::string prefix() const { return group.empty() ? "" : "groups." + group + '.'; }
};

std::vector<LevelPair> levels_of(const config::Config& running, const config::Config& planned);

/// Every key that differs, under `credentials`, `attrs`, `files` or `settings`. It gives neither a command's
/// arguments nor the value of an attr that may be a secret.
void add_setting_changes(const config::Config& running, const config::Config& planned, Diff& diff);

/// The files that both stage, and whose source is no longer what pilots get.
SettingChanges staged_content_changes(const cycle::Setup& running, const config::Config& planned);

/// The credentials whose files have changed since the service last read them. Each `key` is a name.
SettingChanges replaced_credentials(const config::Config& planned, const report::StatusReport& status);

std::vector<IdChange> id_changes(const Side& running, const Side& planned, const SettingChanges& replaced);

std::vector<RequestChange> request_changes(const Decisions& running, const Decisions& planned);

/// The two must share the queue of each schedd that both have.
std::vector<JobChange> job_changes(const cycle::Cycle& running, const cycle::Cycle& planned);

using JobsByOwner = std::map<std::optional<std::string>, Count>;
std::vector<OwnersJobs> most_jobs_first(const JobsByOwner& jobs);

}  // namespace glidepath::cli
