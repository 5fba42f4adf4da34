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

/// The name that all slots of one pilot share: the last two parts of `slot1_2@glidein_7@host`.
std::string_view pilot_of(std::string_view slot_name);

}  // namespace glidepath::demand
