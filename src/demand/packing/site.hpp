#pragma once

#include "demand/free_slots.hpp"
#include "demand/packing/pilot_size.hpp"
#include "demand/packing/standing.hpp"
#include "demand/policy.hpp"

namespace glidepath::demand::packing {

/// One entry, as the packing policy works on it in one cycle.
struct Site {
  const SeenEntry* seen = nullptr;
  PolicyMemory after;  // What the next cycle will know.

  PilotSize pilot;
  Standing standing;
  FreeSlots* free_slots = nullptr;  // Shared by entries of one full name.
  std::size_t queue = 0;            // Shared by the Factories that offer one entry.
  Count pilots_in_pool = 0;
  bool takes_requests = true;
  Count most = 0;  // New pilots, within the entry's limits.

  // What the packer found.
  Count planned = 0;
  Count jobs_that_fit = 0;
  Count jobs_passing_over = 0;
  Count jobs_with_nowhere_else = 0;  // Of those.
  Count jobs_in_free_slots = 0;
  Count jobs_without_a_slot = 0;  // Idle, and fitting no free slot. Counted only at an idle limit.
  Count jobs_in_new_pilots = 0;

  [[nodiscard]] const PolicyMemory& before() const { return seen->memory.learned; }
  [[nodiscard]] const std::string& name() const { return seen->plan.entry->id.name; }
};

}  // namespace glidepath::demand::packing
