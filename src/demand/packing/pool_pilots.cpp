#include "demand/packing/pool_pilots.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include "demand/free_slots.hpp"

namespace glidepath::demand::packing {
namespace {

/// A core that falls free within this time of its pilot's retirement is not counted on.
constexpr UnixTime about_to_retire = 15 * 60;

void add_slot(Startd& startd, const Slot& slot) {
  const auto cpus = slot.all_cpus();
  if (cpus > startd.largest->all_cpus()) startd.slots = 0;
  if (cpus < startd.largest->all_cpus()) return;
  const auto has_ad = [](const Slot& each) { return each.detail && each.detail->ad; };
  if (startd.slots++ == 0 || !has_ad(*startd.largest)) startd.largest = &slot;
}

double busy_cpus(const Slot& slot) {
  if (slot.partitionable) return std::max(slot.total_cpus - slot.cpus, 0.0);
  return slot.use == Slot::Use::busy ? slot.cpus : 0;
}

}  // namespace

Seconds time_between(UnixTime earlier, UnixTime now, const config::Config& config) {
  const Seconds elapsed{now - earlier};
  const auto longest = std::max<Seconds>(3 * config.interval, std::chrono::minutes{5});
  return earlier != 0 && elapsed > Seconds{0} && elapsed <= longest ? elapsed : Seconds{0};
}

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
    const auto [place, is_new] =
        pool_pilots.places.try_emplace(pilot_of(name), origin->entry, joined.startds.size());
    if (place->second.entry != origin->entry) continue;
    if (is_new)
      joined.startds.push_back({pilot_of(name), &slot, 0, is_alive(slot, *input.snapshot.pool, input.now)});
    add_slot(joined.startds[place->second.startd], slot);
    if (slot.detail) joined.newest_start = std::max(joined.newest_start, slot.detail->started_at.value_or(0));
    joined.busy_cpus += busy_cpus(slot);
    busy += busy_cpus(slot);
    if (!slot.has_retired(input.now + about_to_retire)) staying += busy_cpus(slot);
  }
  auto& [group, frontend, global] = pool_pilots.pilots;
  group.total = std::ssize(pool_pilots.places);
  frontend.total += group.total;
  global.total = group.total + std::ssize(others);
  pool_pilots.staying = busy > 0 ? staying / busy : 0;
  return pool_pilots;
}

}  // namespace glidepath::demand::packing
