#pragma once

#include "demand/free_slots.hpp"
#include "demand/packing/pilot_size.hpp"
#include "demand/packing/reliability.hpp"
#include "demand/policy.hpp"

namespace glidepath::demand::packing {

/// What one entry can supply in this cycle, and what the packer has planned there.
struct EntrySupply {
  const SeenEntry* seen = nullptr;
  LearnedOfEntry after;  // What the next cycle will know.

  PilotSize pilot;
  Reliability reliability;
  FreeSlots* free_slots = nullptr;  // Shared by entries of one full name.
  std::size_t queue = 0;            // The batch queue behind it, which several Factories may submit to.
  Count pilots_in_pool = 0;
  bool takes_requests = true;
  Count most = 0;  // New pilots, within the entry's limits.

  // What the packer found.
  Count planned = 0;
  Count jobs_that_fit = 0;
  Count jobs_passing_over = 0;       // They leave fitting slots here unused.
  Count jobs_with_nowhere_else = 0;  // Those of them that no other entry can run.
  Count jobs_in_free_slots = 0;
  Count jobs_without_a_slot = 0;  // Idle, and fitting no free slot. Counted only at an idle limit.
  Count jobs_in_new_pilots = 0;

  [[nodiscard]] const LearnedOfEntry& before() const { return seen->memory.learned; }
  [[nodiscard]] const std::string& name() const { return seen->plan.entry->id.name; }
};

}  // namespace glidepath::demand::packing
