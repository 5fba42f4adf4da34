#include "demand/census.hpp"

#include <unordered_set>

namespace glidepath::demand {
namespace {

// GlideinWMS counts idle cores against this, whatever min_memory says.
constexpr Count memory_for_idle_cores = 2500;

bool is_idle(const Slot& slot, Count min_memory) {
  return slot.use == Slot::Use::unclaimed &&
         (!slot.partitionable || slot.total_slots == 1 ||
          (slot.cpus > 0 && slot.memory > static_cast<double>(min_memory)));
}

void add_to_totals(SlotTotals& totals, bool idle) {
  ++totals.total;
  if (idle) ++totals.idle;
}

void add_to_counts(SlotCounts& counts, const Slot& slot, bool idle) {
  add_to_totals(counts, idle);
  if (slot.use == Slot::Use::failed) ++counts.failed;
  if (!slot.dynamic) counts.total_cores += slot.partitionable ? slot.total_cpus : slot.cpus;
  if (is_idle(slot, memory_for_idle_cores)) counts.idle_cores += slot.cpus;
  if (slot.use == Slot::Use::busy && !slot.partitionable) {
    ++counts.running;
    counts.running_cores += slot.cpus;
  }
}

}  // namespace

std::string_view pilot_of(std::string_view slot_name) {
  const auto last = slot_name.rfind('@');
  if (last == std::string_view::npos || last == 0) return slot_name;
  return slot_name.substr(slot_name.rfind('@', last - 1) + 1);  // All of it, when npos wraps to 0.
}

Census count_slots(const Pool& pool, const config::Config& config, const config::Group& group) {
  Census census;
  std::map<const EntrySlots*, std::unordered_set<std::string_view>> pilots;
  const auto frontend_prefix = config.name + '.';
  for (const auto& [name, slot] : pool.slots) {
    const bool idle = is_idle(slot, group.limits.min_memory);
    add_to_totals(census.totals.global, idle);
    if (slot.origin == nullptr || !slot.origin->client.starts_with(frontend_prefix)) continue;
    add_to_totals(census.totals.frontend, idle);
    if (slot.origin->client != group.client_name) continue;
    add_to_totals(census.totals.group, idle);

    auto& here = census.by_entry[slot.origin->entry];
    add_to_counts(here, slot, idle);
    add_to_counts(here.by_credential[slot.origin->credential], slot, idle);
    if (slot.use == Slot::Use::busy || slot.use == Slot::Use::claimed) ++here.in_use;
    if (!slot.dynamic && pilots[&here].insert(pilot_of(name)).second) ++here.pilots;
  }
  return census;
}

}  // namespace glidepath::demand
