#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/count.hpp"
#include "base/enum.hpp"
#include "config/limits.hpp"
#include "report/field_types.hpp"

/// What `plan --diff` finds. Each member is a field of its JSON, and docs/reference/commands.md gives its
/// meaning. `running` is the service's side, and `planned` the file's. Lists have the most important first.
namespace glidepath::cli {

/// What a file decides of one request. The gate's part is left out, since a plan's gate is always closed.
struct PlannedRequest {
  Count idle, max;
  Removal proposed;
  bool down;
  std::optional<std::string> not_sent;

  bool operator==(const PlannedRequest&) const = default;
};

struct RequestChange {
  std::string group, factory, entry;
  std::optional<PlannedRequest> running{}, planned{};
};

struct OwnersJobs {
  std::optional<std::string> owner;
  Count count;
};

/// Waiting jobs that fare otherwise, for one reason.
struct JobChange {
  NESTED_NAMED_ENUM(Effect, lose_all_entries, held_back, gain_entries, released)
  static constexpr bool improves(Effect effect) { return effect >= Effect::gain_entries; }

  Effect effect;
  Count count;
  std::string why;  // What stands in their way, on the side where something does.
  std::vector<OwnersJobs> owners;
};

struct FiledUnder {
  std::string credential, id, security_class;
};

struct IdChange {
  std::string group, factory, entry;
  std::vector<FiledUnder> running, planned;
  bool ends_an_id;
  std::optional<Count> queued_pilots, running_pilots;
};

struct SettingChange {
  NESTED_NAMED_ENUM(Kind, added, removed, changed, reordered, content)

  std::string key;
  Kind change;
  std::optional<std::string> running{}, planned{};
};
using SettingChanges = std::vector<SettingChange>;

/// Of one request or of all, as a mean over the recorded cycles that were compared.
struct MeanRequest {
  double idle = 0, max = 0;
  double removing = 0;  // Requests in which the gate permits a removal.
};

struct RecordedRow {
  std::string group, factory, entry;
  Count differing_cycles = 0;
  MeanRequest recorded{}, planned{};
};

/// One effect on jobs, and the cycle in which it met the most.
struct RecordedJobs {
  JobChange::Effect effect;
  Count cycles = 0, most = 0;
  report::Timestamp time{};
  Count record = 0;
  std::vector<JobChange> reasons{};
};

struct Period {
  report::Timestamp from, until;
};

struct Unrecorded {
  std::string what;
  Count cycles;
};

struct RecordedCycles {
  report::Timestamp from, until;
  Count records = 0, compared = 0, differing = 0;
  bool sampled = false;
  MeanRequest recorded{}, planned{};
  std::vector<RecordedJobs> jobs{};
  std::vector<RecordedRow> requests{};
  std::vector<Period> gaps{};
  std::vector<Unrecorded> unrecorded{};
  std::vector<std::string> cannot_tell{};
};

struct Diff {
  std::vector<RequestChange> changes{};
  std::vector<std::string> needs_restart{};
  std::vector<JobChange> jobs{};
  std::vector<IdChange> ids{};
  SettingChanges credentials{}, attrs{}, files{}, settings{};
  std::vector<std::string> new_warnings{};
  std::vector<std::string> caveats{};
  report::Omittable<RecordedCycles> since{};
};

}  // namespace glidepath::cli
