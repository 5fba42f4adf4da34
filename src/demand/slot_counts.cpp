#include "demand/slot_counts.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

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

/// Where the slots of one origin are counted.
struct Tallies {
  bool of_frontend = false;
  EntrySlots* entry = nullptr;  // Null unless they are the group's.
  SlotCounts* credential = nullptr;
};

Tallies tallies_for(const Origin& origin, const config::Config& config, const config::Group& group,
                    PoolSlotCounts& counts) {
  if (origin.client != group.client_name) return {origin.client.starts_with(config.name + '.')};
  auto& entry = counts.by_entry[origin.entry];
  return {true, &entry, &entry.by_credential[origin.credential]};
}

}  // namespace

CoreUse cores_of(const Slot& slot, UnixTime now) {
  if (slot.reports_failure()) return {};
  const auto cpus = std::max(slot.cpus, 0.0);
  const bool claimed = slot.use == Slot::Use::busy || slot.use == Slot::Use::claimed;
  // A partitionable slot's cores are those that it has left, whatever its state.
  if (claimed && !slot.partitionable) return {.busy = cpus};
  return slot.has_retired(now) ? CoreUse{.retiring = cpus} : CoreUse{.idle = cpus};
}

PoolSlotCounts count_slots(const Pool& pool, const config::Config& config, const config::Group& group,
                           UnixTime now) {
  PoolSlotCounts slot_counts;
  boost::unordered_flat_set<std::pair<const EntrySlots*, std::uint64_t>> pilots;
  std::map<EntrySlots*, std::map<std::string_view, Count>> failed_scripts;
  boost::unordered_flat_map<const Origin*, Tallies> by_origin;
  for (const auto& [name, slot] : pool.slots) {
    const bool idle = is_idle(slot, group.limits.min_memory);
    add_to_totals(slot_counts.totals.global, idle);
    if (slot.origin == nullptr) continue;
    const auto [found, is_new] = by_origin.try_emplace(slot.origin);
    if (is_new) found->second = tallies_for(*slot.origin, config, group, slot_counts);
    const auto& [of_frontend, entry, credential] = found->second;
    if (of_frontend) add_to_totals(slot_counts.totals.frontend, idle);
    if (entry == nullptr) continue;
    add_to_totals(slot_counts.totals.group, idle);

    auto& here = *entry;
    add_to_counts(here, slot, idle);
    add_to_counts(*credential, slot, idle);
    if (slot.use == Slot::Use::busy || slot.use == Slot::Use::claimed) ++here.in_use;
    if (slot.reports_failure()) {
      ++here.failure_reports;
      ++failed_scripts[&here][slot.detail->failed_script.value()];
      continue;
    }
    here.cores += cores_of(slot, now);
    if (slot.dynamic) continue;
    const auto job = slot.detail ? slot.detail->factory_job : std::nullopt;
    if (!pilots.emplace(&here, job ? *job : stable_hash(pilot_of(name))).second) continue;
    ++here.pilots;
    ++credential->pilots;
    if (!job) ++here.unnumbered_startds;
  }
  for (const auto& [here, scripts] : failed_scripts) {
    here->failed_script =
        std::ranges::max_element(scripts, {}, [](const auto& each) { return each.second; })->first;
  }
  return slot_counts;
}

}  // namespace glidepath::demand
