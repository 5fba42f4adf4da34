#pragma once

#include <map>
#include <string>

#include "config/config.hpp"
#include "model/plan.hpp"
#include "model/pool.hpp"

namespace glidepath::demand {

struct PoolSlotCounts {
  PoolTotals totals;
  std::map<std::string, EntrySlots> by_entry;
};

PoolSlotCounts count_slots(const Pool& pool, const config::Config& config, const config::Group& group,
                           UnixTime now);

/// What one slot ad adds to its pilot's cores.
CoreUse cores_of(const Slot& slot, UnixTime now);

}  // namespace glidepath::demand
