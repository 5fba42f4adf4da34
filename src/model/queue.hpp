#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/classad/raw_ad.hpp"
#include "base/time.hpp"
#include "config/config.hpp"
#include "model/row.hpp"

namespace glidepath {

/// The waits by which GlideinWMS tells idle jobs apart.
constexpr Seconds long_wait{600};
constexpr Seconds very_long_wait{3600};

struct JobCounts {
  Count idle = 0;
  Count idle_10m = 0;
  Count idle_1h = 0;
  Count idle_voms = 0;
  Count running = 0;

  JobCounts& operator+=(const JobCounts& other);

  /// Takes off so many idle jobs, with their share of the long waits, and all that run.
  JobCounts take(Count idle_jobs);
};

/// Since when the longest-waiting of some jobs has been idle, by its schedd's clock.
struct IdleSince {
  UnixTime time = 0;        // 0 if nothing is known.
  bool or_earlier = false;  // A long queue is read by ranges of age.

  void include(const IdleSince& other);
};

/// Idle jobs with the same Requirements, and the same in all that those or the pilots' START read.
struct JobAd {
  RawAdPtr ad;
  Count idle = 0;
};

/// A job's present stay in a slot.
struct JobRun {
  std::uint64_t id = 0;           // Differs for each start of each job of a schedd.
  UnixTime started = 0;           // By the schedd's clock.
  std::optional<Seconds> waited;  // Idle, just before it. Nothing if the job's ad does not tell.
};

/// The jobs of one schedd that agree on every attribute which an expression reads.
struct JobShape {
  std::vector<std::string> cells;  // A literal for each of the queue's attributes.
  AttributeNames unreadable;       // If any, these jobs are skipped.
  std::string example;             // The id of one of them: an idle one, if there is any.
  JobCounts counts;
  std::vector<std::string> running_on;
  std::vector<JobAd> ads{};  // The most common first. Idle jobs beyond these could not be read.
  IdleSince idle_since{};
  std::vector<Count> idle_for_waits{};    // For each of the queue's `waits`. Empty if no job has waited any.
  std::vector<JobRun> runs{};             // No decision reads them, so they are not recorded.
  std::vector<std::uint32_t> projects{};  // Likewise. For each of `running_on`, a place in the queue's.

  /// A lot is the idle jobs of one of `ads`, by its place. One further lot has those that are left.
  [[nodiscard]] Count idle_in(std::uint32_t lot) const;
};

/// Calls `visit(lot, idle)` for each lot that has jobs.
void for_each_lot(const JobShape& shape, auto visit) {
  for (std::uint32_t lot = 0; lot <= shape.ads.size(); ++lot) {
    if (const auto idle = shape.idle_in(lot); idle > 0) visit(lot, idle);
  }
}

/// What a queue must tell of its jobs.
struct WantedOfJobs {
  AttributeNames attributes;
  std::vector<Seconds> waits{};  // See Queue.

  /// Of running jobs. What it reads tells no shapes apart, and no job is skipped for it.
  std::optional<Expression> project{};

  static WantedOfJobs by(const config::Config& config) {
    return {config.job_attributes(), config.tier_waits(), config.project};
  }
};

/// An owner or a project, as the accounts keep it: empty for none, and nothing if it is unfit to be a name.
std::optional<std::string> account_name(const Value& value);

/// The idle and running jobs of one schedd.
struct Queue {
  std::vector<std::string> attributes;
  std::vector<JobShape> shapes;
  AttributeNames read_by_start{};  // A job whose ad lacks one of these does not have it.
  bool over_ssl = false;           // How it was read.
  UnixTime read_at = 0;            // When that began, by the schedd's clock.
  std::vector<Seconds> waits{};    // Further ones by which it tells idle jobs apart, in rising order.
  std::vector<std::optional<std::string>> projects{};  // Of the running jobs, by `account_name`.

  /// The shape's jobs that are known to have been idle for so long.
  [[nodiscard]] Count idle_for(const JobShape& shape, Seconds wait) const;

  /// Where a shape has each. Throws if the queue was read without one.
  [[nodiscard]] std::vector<std::size_t> columns_of(const AttributeNames& names) const;
  [[nodiscard]] std::optional<std::size_t> column_of(std::string_view name) const;
  [[nodiscard]] Ad ad_of(const JobShape& shape) const;

  /// Nothing if it was not read.
  [[nodiscard]] std::optional<std::string> owner_of(const JobShape& shape) const;
};
using QueuePtr = std::shared_ptr<const Queue>;

}  // namespace glidepath
