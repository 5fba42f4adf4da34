#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/classad/raw_ad.hpp"
#include "config/limits.hpp"
#include "model/failure.hpp"
#include "model/row.hpp"
#include "model/warning.hpp"

namespace glidepath {

/// Who asked for a slot's pilot, and where. A part that the ad does not give is empty.
struct Origin {
  std::string client;
  std::string entry;
  std::string credential;
  std::string factory_host;

  auto operator<=>(const Origin&) const = default;
};

/// What only a pilot's own slots say. Dynamic ones are most of a pool, and go without.
struct SlotDetail {
  double gpus = 0;
  std::optional<double> disk{};
  std::optional<double> total_memory{};
  std::optional<double> total_gpus{};
  std::optional<double> total_disk{};
  std::optional<UnixTime> started_at{};
  std::optional<UnixTime> retires_at{};
  std::optional<UnixTime> dies_at{};
  std::optional<UnixTime> heard_at{};  // By the collector, on its clock.
  Count updates = 0;

  /// A hash of the pilot's schedd, cluster and process at its Factory. All of its nodes have the same.
  std::optional<std::uint64_t> factory_job{};

  /// Set if this is no slot, but a pilot's report that it failed. Empty if the report names no script.
  std::optional<std::string> failed_script{};

  Ad attributes{};  // What `slot_match` reads, if the slot has a core free.
  RawAdPtr ad{};    // Null unless it was read: see condor/slot_ads.hpp.
};

struct Slot {
  enum class Use : std::uint8_t {
    unclaimed,
    busy,
    claimed,  // Between jobs, suspended or vacating: not counted as busy, but not safe to kill.
    failed,
    other,
  };

  const Origin* origin = nullptr;  // Owned by the pool. Null unless the slot is a pilot's.
  Use use = Use::other;
  bool partitionable = false;
  bool dynamic = false;
  Count total_slots = 1;
  double cpus = 0;
  double total_cpus = 0;
  double memory = 0;
  std::shared_ptr<const SlotDetail> detail{};  // May be null.

  [[nodiscard]] double all_cpus() const { return partitionable ? std::max(total_cpus, cpus) : cpus; }
  [[nodiscard]] bool reports_failure() const { return detail && detail->failed_script; }

  /// Whether it will start no more jobs.
  [[nodiscard]] bool has_retired(UnixTime now) const {
    return use == Use::failed || (detail && detail->retires_at.value_or(now + 1) <= now);
  }
};

/// How to reach a schedd without asking the collector again.
struct ScheddAddress {
  std::string sinful;
  std::string version;
  std::string platform;

  bool operator==(const ScheddAddress&) const = default;
};

struct ScheddAd {
  ScheddAddress address;
  bool curbed = false;  // It could not start more jobs, so its idle ones ask for no pilot.
  bool excluded = false;
  bool optional = false;  // By pool.optional_schedds.
  Count idle_jobs = 0;    // By its own word, whatever they are.
  Count running_jobs = 0;
};

/// What a pool collector holds.
struct Pool {
  Pool() = default;
  Pool(const Pool&) = delete;  // Slots point into `origins`.
  Pool& operator=(const Pool&) = delete;

  std::set<Origin> origins;
  std::vector<std::pair<std::string, Slot>> slots;  // Each name once. Flat, since every group walks them.
  std::map<std::string, ScheddAd> schedds;
  UnixTime last_heard_at = 0;    // The latest of any ad, and so about the collector's time.
  AttributeNames read_by_start;  // Of a job, by the pilots' ads.

  /// The name of one unreadable slot ad for each origin that has any. An empty `client` or
  /// `entry` stands for any, and an `entry` with no `@` for that name at any Factory.
  std::map<Origin, std::string> skipped;
  Warnings warnings;

  /// Set if the collector started so lately that daemons may not have reported to it yet (rule R7).
  std::optional<Failure> young;
};
using PoolPtr = std::shared_ptr<const Pool>;

/// The name that all slots of one pilot share: the last two parts of `slot1_2@glidein_7@host`.
std::string_view pilot_of(std::string_view slot_name);

/// The host in `[name@]host[:port]`.
std::string_view host_of(std::string_view node);

}  // namespace glidepath
