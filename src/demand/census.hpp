#pragma once

#include <map>
#include <set>
#include <string>

#include "config/config.hpp"
#include "snapshot/pool.hpp"

namespace glidepath::demand {

/// These count slot ads, dynamic ones included, as GlideinWMS's limits do.
struct SlotTotals {
  Count total = 0;
  Count idle = 0;
};

struct SlotCounts : SlotTotals {
  Count running = 0;
  Count failed = 0;
  double total_cores = 0;
  double idle_cores = 0;
  double running_cores = 0;
};

/// One group's slots at one entry.
struct EntrySlots : SlotCounts {
  std::map<std::string, SlotCounts> by_credential;
  Count pilots = 0;
  Count in_use = 0;  // Slots whose loss would harm a job.
};

struct PoolTotals {
  SlotTotals group, frontend, global;
};

struct Census {
  PoolTotals totals;
  std::map<std::string, EntrySlots> by_entry;
};

Census count_slots(const Pool& pool, const config::Config& config, const config::Group& group);

/// The name that all slots of one pilot share: the last two parts of `slot1_2@glidein_7@host`.
std::string_view pilot_of(std::string_view slot_name);

}  // namespace glidepath::demand
