#pragma once

#include "demand/free_slots.hpp"
#include "demand/limit_checks.hpp"
#include "demand/packing/reliability.hpp"
#include "demand/packing/templates.hpp"
#include "demand/policy.hpp"

namespace glidepath::demand::packing {

/// Not from a partial view, which may lack jobs or slots. And not in a cycle that a reload brought forward,
/// which would count the same minute twice.
inline bool may_learn(const PlanInput& input) {
  return input.adds_history && input.snapshot.visibility_of(input.group) == Visibility::full;
}

/// What one entry can supply in this cycle, and what the packer has planned there.
struct EntrySupply {
  const SeenEntry* seen;
  StatedSize stated;
  LearnedOfEntry after{};  // What the next cycle will know.

  std::vector<PilotVariant> variants{};
  double life = unknown_amount;  // Of a pilot, in seconds.
  Reliability reliability{};
  FreeSlots* free_slots = nullptr;  // Shared by entries of one full name. Null once they are filled.
  Count slots_with_room = 0;
  std::size_t queue = 0;  // The batch queue behind it, which several Factories may submit to.
  Count pilots_in_pool = 0;
  double busy_cpus = 0;
  bool takes_requests = true;
  std::optional<Count> room_at_factory{};  // For new pilots, under the limits that the Factory states.
  Count most = 0;                          // New pilots, within all limits on the entry.
  Count to_follow = 0;  // Those beyond `most` that only a limit on queued pilots keeps for later.
  std::array<LimitCheck, 8> checks{};

  // Its place among the tiers.
  std::size_t rank = 0;        // Its plan's.
  bool is_later = false;       // Some group has an entry of a lower rank.
  Count counted_on = 0;        // The first so many planned pilots serve their jobs.
  Count shown_room = 0;        // Those of them that its recent pilots give reason to expect.
  bool is_known_full = false;  // To any group, since all share the site's queue.
  Count present = 0;           // The pilots that its maximum allows for before any new one.
  double cost_of_price = 0;
  std::string tier_limit{};  // See EntryOutlook.

  // What the packer found. Jobs are waiting ones, unless the name says otherwise.
  Count planned = 0;
  Count awaited = 0;            // Of `to_follow`, those that jobs wait for in place of going to a later tier.
  Count probes = 0;             // Those of them that are only to see what the entry's pilots are like.
  bool lost_its_share = false;  // Of the room under a limit on all entries.
  Count places_kept = 0;        // Those that only keep their place in a slow queue.
  Count jobs_that_fit = 0;
  Count jobs_ruled_out = 0;          // By the entry's ad, or by its pilots so far.
  Count jobs_passing_over = 0;       // They leave several slots here unused.
  Count jobs_with_nowhere_else = 0;  // Those of them that no other entry can run.
  Count jobs_in_free_slots = 0;
  Count slots_passed_over = 0;
  double jobs_in_new_pilots = 0;
  double expected_jobs_in_new_pilots = 0;

  [[nodiscard]] const LearnedOfEntry& before() const { return seen->memory.learned; }
  [[nodiscard]] const std::string& name() const { return seen->plan.entry->id.name; }

  /// Whether its variants come from pilots, and not from its ad.
  [[nodiscard]] bool is_known() const { return variants.front().is_seen; }

  /// Of each resource, the most that a new pilot's slot may have.
  [[nodiscard]] Resources largest_pilot() const {
    auto largest = stated.at_most.free;
    for (const auto& variant : variants) {
      for (const auto each : amounts) largest.*each = std::max(largest.*each, variant.slot.free.*each);
    }
    return largest;
  }
};

}  // namespace glidepath::demand::packing
