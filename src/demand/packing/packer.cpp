#include "demand/packing/packer.hpp"

#include <algorithm>
#include <queue>

namespace glidepath::demand::packing {
namespace {

/// A need below this is not worth a pilot.
constexpr double negligible = 0.2;

/// The unit of cost is one wait: the time until an entry's first pilot starts. This many more pilots in its
/// queue are taken to add another wait.
constexpr double pilots_per_wait = 2.75;

/// A pilot counts in full if it is within so many waits of starting, at an eagerness of 1.
constexpr double waits_counted_in_full = 1.6;

/// Pilots are asked for at several entries in case one is slow, but for no more than this share of further
/// jobs.
constexpr double hedge = 0.5;
constexpr double hedge_for_few_jobs = 2;

// What makes a pilot cost more or less, in units of one wait.
constexpr double cost_per_doubling_of_size = 3;  // A large pilot ends with many cores idle.
constexpr double cost_of_unfilled_cores = 5;     // When as many stay empty as are filled.
constexpr double cost_of_a_short_life = 4;       // At half of `long_life`, where it drains twice as often.
constexpr double cost_of_unused_gpus = 20;
constexpr double saving_if_on_the_way = 3;
constexpr double long_life = 48 * 3600;

Count rounded_up(double jobs) { return static_cast<Count>(std::ceil(std::max(jobs, 0.0))); }

double waits_for(Count planned) { return 1 + static_cast<double>(planned) / pilots_per_wait; }

/// The part of a pilot's cost that does not depend on the queue.
double cost_of_waste(const EntrySupply& entry, const JobSize& job, Count jobs) {
  const auto& pilot = entry.pilot;
  const auto job_cpus = job.whole_slot || !pilot.slot.divisible ? pilot.slot.free.cpus : job.request.cpus;
  const auto filled = job_cpus * static_cast<double>(std::clamp<Count>(pilot.holds(job), 1, jobs));
  const auto drains =
      pilot.cpus() > job_cpus ? long_life / std::clamp(pilot.life, long_life / 4, long_life) - 1 : 0;
  return cost_per_doubling_of_size * std::log2(pilot.cpus() / job_cpus) +
         cost_of_unfilled_cores * (pilot.cpus() / filled - 1) + cost_of_a_short_life * drains +
         (pilot.slot.free.gpus > 0 && job.request.gpus == 0 ? cost_of_unused_gpus : 0);
}

}  // namespace

void fill_free_slots(Need& need, std::span<EntrySupply> entries, SlotMatcher& matcher) {
  for (auto i = need.entries.find_first(); i != EntrySet::npos && need.jobs > 0;
       i = need.entries.find_next(i)) {
    const auto placed = entries[i].free_slots->take(*need.kind, rounded_up(need.jobs), matcher);
    need.jobs -= static_cast<double>(placed);
    entries[i].jobs_in_free_slots += placed;
  }
}

Packer::Packer(std::span<EntrySupply> entries, Count room, double eagerness)
    : entries_(entries),
      room_(room),
      eagerness_(eagerness),
      queues_(entries.size()),
      spares_(entries.size()) {}

void Packer::plan_at_least(EntrySupply& entry, Count planned) {
  while (entry.planned < planned && has_room(entry))
    add_pilot(static_cast<std::size_t>(&entry - entries_.data()), {.request = {.cpus = 1}}, 0);
}

void Packer::plan_for(Need need) {
  if (need.jobs <= negligible) return;
  const auto jobs = rounded_up(need.jobs);
  for_each_in(need.entries, [&](std::size_t i) { queues_[entries_[i].queue].given = 0; });
  use_spare_room(need, jobs);
  add_pilots(need, jobs);
  if (room_ > 0 && need.kind->waiting() > 0 && need.jobs > static_cast<double>(jobs) - 1)
    try_unknown_size(need);
}

double Packer::credit_of_next(const EntrySupply& entry) const {
  return entry.reliability.trust *
         std::min(1.0, waits_counted_in_full / eagerness_ / waits_for(queues_[entry.queue].planned));
}

double Packer::cost_of_next(const EntrySupply& entry, const JobSize& job, Count jobs) const {
  const bool on_the_way = entry.planned < entry.reliability.on_the_way;
  return waits_for(queues_[entry.queue].planned) / std::sqrt(entry.reliability.trust) +
         cost_of_waste(entry, job, jobs) - (on_the_way ? saving_if_on_the_way : 0);
}

void Packer::use_spare_room(Need& need, Count jobs) {
  const auto& job = need.kind->size;
  for_each_in(need.entries, [&](std::size_t i) {
    auto& given = queues_[entries_[i].queue].given;
    if (need.jobs <= negligible || !spares_[i].largest.may_fit(job)) return;
    for (auto spare : std::exchange(spares_[i], {}).all) {
      const auto credit = spare.credit / static_cast<double>(spare.slots);
      for (; spare.slots > 0 && need.jobs > negligible && given < jobs && spare.room.fits(job);
           --spare.slots) {
        auto room = spare.room;
        const auto placed = room.take(job, jobs - given);
        given += placed;
        entries_[i].jobs_in_new_pilots += placed;
        need.jobs -= credit * static_cast<double>(placed);
        spare.credit -= credit;
        keep(i, {room, 1, credit});
      }
      keep(i, spare);
    }
  });
}

void Packer::add_pilots(Need& need, Count jobs) {
  if (need.jobs <= negligible || room_ <= 0) return;
  const auto& job = need.kind->size;
  using Offer = std::pair<double, std::size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto can_take = [&](const EntrySupply& entry) {
    return has_room(entry) && queues_[entry.queue].given < jobs;
  };
  const auto offer = [&](std::size_t i) {
    if (can_take(entries_[i]) && entries_[i].pilot.slot.fits(job))
      offers.emplace(cost_of_next(entries_[i], job, jobs), i);
  };
  for_each_in(need.entries, offer);

  auto allowance = need.jobs * (1 + hedge * eagerness_) + hedge_for_few_jobs;
  while (need.jobs > negligible && allowance > 0 && !offers.empty()) {
    const auto i = offers.top().second;
    offers.pop();
    auto& entry = entries_[i];
    if (!can_take(entry)) continue;
    const auto credit = credit_of_next(entry);
    const auto placed = static_cast<double>(add_pilot(i, job, jobs - queues_[entry.queue].given));
    need.jobs -= credit * placed;
    allowance -= entry.reliability.trust * placed;
    offer(i);
  }
}

/// Where no pilot is known to fit, one is asked for at an entry whose size only a pilot can tell.
void Packer::try_unknown_size(const Need& need) {
  const auto& job = need.kind->size;
  bool fits_somewhere = false;
  EntrySupply* best = nullptr;
  const auto merit = [](const EntrySupply& entry) {
    return std::pair(entry.reliability.trust, entry.planned + entry.reliability.on_the_way > 0);
  };
  for_each_in(need.entries, [&](std::size_t i) {
    auto& entry = entries_[i];
    if (entry.most == 0) return;
    fits_somewhere |= entry.pilot.slot.fits(job) && entry.reliability.trouble == Reliability::Trouble::none;
    if (entry.pilot.slot.fits(job) || !entry.pilot.at_most.fits(job)) return;
    if (best == nullptr || merit(entry) > merit(*best)) best = &entry;
  });
  if (!fits_somewhere && best != nullptr) plan_at_least(*best, 1);
}

/// Returns how many of the jobs it holds.
Count Packer::add_pilot(std::size_t entry, const JobSize& job, Count jobs) {
  auto& at = entries_[entry];
  const auto credit = credit_of_next(at);
  Count placed = 0;
  auto empty = at.pilot.slots;
  for (; empty > 0 && placed < jobs; --empty) {
    auto room = at.pilot.slot;
    placed += room.take(job, jobs - placed);
    keep(entry, {room, 1, credit});
  }
  keep(entry, {at.pilot.slot, empty, credit * static_cast<double>(empty)});
  ++at.planned;
  at.jobs_in_new_pilots += placed;
  ++queues_[at.queue].planned;
  queues_[at.queue].given += placed;
  --room_;
  return placed;
}

void Packer::keep(std::size_t entry, const Spare& spare) {
  if (spare.slots == 0 || spare.room.free.cpus < 1) return;
  auto& [spares, largest] = spares_[entry];
  largest.add(spare.room);
  if (spares.empty() || spares.back().room != spare.room) spares.push_back({spare.room, 0, 0});
  spares.back().slots += spare.slots;
  spares.back().credit += spare.credit;
}

}  // namespace glidepath::demand::packing
