#include "report/accounting/live_pilots.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "demand/free_slots.hpp"
#include "demand/slot_counts.hpp"
#include "report/pool_use.hpp"

namespace glidepath::accounting {
namespace {

// A slot may claim any size, and one such ad must not outweigh a year of the pool.
constexpr double most_cores_of_a_slot = 10'000;
constexpr double most_gpus_of_a_slot = 1'000;

UnixTime last_heard(const Slot& slot) {
  constexpr auto never_silent = std::numeric_limits<UnixTime>::max();
  return slot.detail ? slot.detail->heard_at.value_or(never_silent) : never_silent;
}

/// A dynamic slot's GPUs are those that its partitionable slot lacks.
Use use_of_slot(const Slot& slot, UnixTime now) {
  const auto cores = demand::cores_of(slot, now);
  Use use{.busy = std::min(cores.busy, most_cores_of_a_slot),
          .idle = std::min(cores.idle, most_cores_of_a_slot),
          .retiring = std::min(cores.retiring, most_cores_of_a_slot)};
  if (!slot.detail) return use;
  const auto gpus = std::min(slot.detail->gpus, most_gpus_of_a_slot);
  (use.busy > 0 ? use.busy_gpus : use.free_gpus) = gpus;
  if (slot.partitionable)
    use.busy_gpus = std::clamp(slot.detail->total_gpus.value_or(gpus), gpus, most_gpus_of_a_slot) - gpus;
  return use;
}

/// A Factory may see a pilot end before its ad is overdue. But it also counts a new pilot late, so the pool's
/// surplus is dead only as far as the count has fallen by more than have left, and pilots have been silent
/// since.
void drop_ended(LivePilots::AtPlace& place, const RunningPilots::AtPlace& running, Count left) {
  const auto surplus = std::min<Count>(std::ssize(place.pilots) - running.count, running.ended - left);
  if (surplus <= 0) return;
  std::vector<std::pair<UnixTime, std::uint64_t>> silent;
  for (const auto& [pilot, heard_at] : place.pilots) {
    if (heard_at < running.fell_at) silent.emplace_back(heard_at, pilot);
  }
  std::ranges::sort(silent);
  for (const auto pilot : silent | std::views::take(surplus) | std::views::values) place.pilots.erase(pilot);
}

double requested(std::string_view attribute, const Queue& queue, const JobShape& job, double otherwise) {
  const auto column = queue.column_of(attribute);
  return column ? quantity(Value::from_literal(job.cells[*column])).value_or(otherwise) : otherwise;
}

double take_from(double& left, double wanted) {
  const auto taken = std::min(left, wanted);
  left -= taken;
  return taken;
}

}  // namespace

LivePilots::LivePilots(const Pool& pool, const config::Config& config, const RunningPilots& running,
                       Departures& departures, UnixTime now) {
  boost::unordered_flat_map<const Origin*, AtPlace*> ours;
  for (const auto& origin : pool.origins) {
    const auto name = report::group_of_client(origin.client, config);
    if (!name) continue;
    auto* place = ours[&origin] = &places_[{*name, origin.entry}];
    if (const auto group = std::ranges::find(config.groups, *name, &config::Group::name);
        group != config.groups.end())
      place->group = &*group;
  }
  const auto for_our_slots = [&](auto visit) {
    for (const auto& [name, slot] : pool.slots) {
      const auto found = ours.find(slot.origin);
      if (found != ours.end() && !slot.reports_failure()) visit(name, slot, *found->second);
    }
  };
  for_our_slots([&](std::string_view name, const Slot& slot, AtPlace& place) {
    if (slot.dynamic) return;
    // By our clock too, or one ad that is dated in the future would make all others overdue.
    const bool is_recent = last_heard(slot) >= now - demand::longest_silence;
    if (is_recent || demand::is_alive(slot, pool, now)) note_startd(name, slot, place);
  });
  std::map<PilotPlace, HeardPilots> present;
  for (const auto& [where, place] : places_) present[where] = place.pilots;
  departures.follow(std::move(present), now);
  for (auto& [where, place] : places_) {
    if (const auto counted = running.places.find(where); counted != running.places.end())
      drop_ended(place, counted->second, departures.from(where));
  }
  slots_.reserve(pool.slots.size());
  for_our_slots(
      [&](std::string_view name, const Slot& slot, AtPlace& place) { count_slot(name, slot, place, now); });
}

void LivePilots::note_startd(std::string_view name, const Slot& slot, AtPlace& place) {
  const auto job = slot.detail ? slot.detail->factory_job : std::nullopt;
  const auto pilot = job ? *job : stable_hash(pilot_of(name));
  startds_[pilot_of(name)].pilot = pilot;
  auto& heard_at = place.pilots[pilot];
  heard_at = std::max(heard_at, last_heard(slot));
}

void LivePilots::count_slot(std::string_view name, const Slot& slot, AtPlace& place, UnixTime now) {
  // A dead pilot's ads expire one by one, so a dynamic slot may outlast its partitionable one.
  const auto found = startds_.find(pilot_of(name));
  if (found == startds_.end() || !place.pilots.contains(found->second.pilot)) return;
  auto& startd = found->second;
  const auto use = use_of_slot(slot, now);
  place.use += use;
  startd.unclaimed += use;
  if (use.busy > 0 || slot.partitionable) slots_.emplace(name, HeldSlot{&slot, &place, &startd});
}

std::optional<LivePilots::Claim> LivePilots::claim(std::string_view slot_name, const Queue& queue,
                                                   const JobShape& job) {
  const auto found = slots_.find(slot_name);
  if (found == slots_.end()) return std::nullopt;
  const auto [slot, place, startd] = found->second;
  // A schedd may name the partitionable slot, in place of the dynamic one that was cut from it.
  const auto cores = slot->partitionable ? requested("RequestCpus", queue, job, 1) : slot->cpus;
  if (!slot->partitionable) slots_.erase(found);
  Use use{.busy = take_from(startd->unclaimed.busy, cores)};
  if (startd->unclaimed.busy_gpus > 0) {
    const bool is_static = !slot->partitionable && slot->detail;
    use.busy_gpus = take_from(startd->unclaimed.busy_gpus,
                              is_static ? slot->detail->gpus : requested("RequestGPUs", queue, job, 0));
  }
  return use == Use{} ? std::nullopt : std::optional(Claim{place, use});
}

}  // namespace glidepath::accounting
