#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/entry_set.hpp"
#include "model/queue.hpp"
#include "model/resources.hpp"

/// What a group's planner finds for each of its idle jobs. No request depends on it: report/jobs/ joins it
/// with the requests and the sites' problems, to give each job its verdict.
namespace glidepath {

/// The new pilots that the tightest of some limits leaves room for.
struct Headroom {
  Count pilots = std::numeric_limits<Count>::max();
  std::string_view key{};  // Of that limit, as the configuration has it.
  Count limit = 0;
};

/// One thing that keeps a job off an entry's new pilots.
struct Hindrance {
  enum class By : std::uint8_t { request, requirements, start };

  By by;
  std::string clause;  // Or the request, such as "RequestGPUs = 2".
  std::string values;  // That it read, on both sides.
  bool of_seen_pilots = false;
};

struct EntryOutlook {
  Room slot{};  // Of a usual pilot.
  Count slots = 1;
  Headroom headroom{};                // Under our own limits.
  Count pilots = 0;                   // That count against those.
  std::string_view trouble{};         // Why the policy asks only for a probe, if it does.
  std::vector<Hindrance> refusals{};  // All of them, and only in a plan that explains one job.

  /// Why its tier allows no pilot beyond those planned, such as a budget. Empty if it would allow more.
  std::string tier_limit{};
  bool is_later = false;  // Its tier is asked only for jobs that earlier ones do not serve.
  bool is_full = false;   // Pilots stay queued there, so the policy counts on few or none of them.
};

/// Where a pilot could run some jobs.
struct JobChances {
  EntrySet entries;        // Also those that are down.
  EntrySet passed_over{};  // There the negotiator leaves slots free that accept the jobs.
  std::string refusal{};   // Why there is none. Empty if the group's `match` is why.
};

/// Idle jobs of one shape that have one ad: see `for_each_lot`.
struct WaitingLot {
  const Queue* queue;  // Only names it, since a plan may outlive its snapshot.
  std::uint32_t shape, lot;
  std::uint32_t chances;
  bool curbed;
  Resources request{};
  Count idle = 0;
  Count in_free_slots = 0;
  Count after_running_jobs = 0;  // The forecast has those end in time to make room.
};

struct JobOutlook {
  std::vector<EntryOutlook> entries;
  Headroom headroom;  // Over all entries.
  std::vector<JobChances> chances;
  std::vector<WaitingLot> lots;  // All that the group takes. Those with the fewest entries come first.
};

}  // namespace glidepath
