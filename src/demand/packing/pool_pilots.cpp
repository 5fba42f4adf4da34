#include "demand/packing/pool_pilots.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace glidepath::demand::packing {
namespace {

/// A core that falls free within this time of its pilot's retirement is not counted on.
constexpr UnixTime about_to_retire = 15 * 60;

void add_slot(JoinedPilots& joined, const Slot& slot) {
  static const SlotDetail nothing;
  const auto& detail = slot.detail ? *slot.detail : nothing;
  const auto cpus = slot.partitionable ? std::max(slot.total_cpus, slot.cpus) : slot.cpus;
  auto& largest = joined.largest_slot;
  largest.cpus = std::max(largest.cpus, cpus);
  largest.memory =
      std::max(largest.memory, detail.total_memory.value_or(slot.partitionable ? 0 : slot.memory));
  largest.gpus = std::max(largest.gpus, detail.total_gpus.value_or(detail.gpus));
  largest.disk = std::max(largest.disk, detail.total_disk.value_or(0));
  joined.cpus += cpus;
  joined.divisible |= slot.partitionable;
  joined.newest_start = std::max(joined.newest_start, detail.started_at.value_or(0));
}

double busy_cpus(const Slot& slot) {
  if (slot.partitionable) return std::max(slot.total_cpus - slot.cpus, 0.0);
  return slot.use == Slot::Use::busy ? slot.cpus : 0;
}

}  // namespace

PoolPilots count_pool_pilots(const PlanInput& input) {
  PoolPilots pool_pilots;
  boost::unordered_flat_set<std::string_view> others;
  const auto frontend_prefix = input.config.name + '.';
  double busy = 0;
  double staying = 0;
  for (const auto& [name, slot] : input.snapshot.pool->slots) {
    if (slot.dynamic || slot.reports_failure()) continue;
    const auto* const origin = slot.origin;
    if (origin == nullptr || origin->client != input.group.client_name) {
      const bool is_new = others.insert(pilot_of(name)).second;
      if (is_new && origin != nullptr && origin->client.starts_with(frontend_prefix))
        ++pool_pilots.pilots.frontend.total;
      continue;
    }
    auto& joined = pool_pilots.by_entry[origin->entry];
    if (pool_pilots.entry_of_pilot.try_emplace(pilot_of(name), origin->entry).second) ++joined.nodes;
    add_slot(joined, slot);
    busy += busy_cpus(slot);
    if (!slot.has_retired(input.now + about_to_retire)) staying += busy_cpus(slot);
  }
  auto& [group, frontend, global] = pool_pilots.pilots;
  group.total = std::ssize(pool_pilots.entry_of_pilot);
  frontend.total += group.total;
  global.total = group.total + std::ssize(others);
  pool_pilots.staying = busy > 0 ? staying / busy : 0;
  return pool_pilots;
}

}  // namespace glidepath::demand::packing
