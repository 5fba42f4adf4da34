#include "demand/packing/packer.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>

#include "demand/fair_share.hpp"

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
constexpr double hedge = 0.8;
constexpr double hedge_for_few_jobs = 2;

// What makes a pilot cost more or less, in units of one wait.
constexpr double cost_per_doubling_of_size = 3.5;  // A large pilot ends with many cores idle.
constexpr double cost_of_unfilled_cores = 5;       // When as many stay empty as are filled.
constexpr double cost_of_a_short_life = 3.5;       // At half of `long_life`, where it drains twice as often.
constexpr double cost_of_unused_gpus = 20;
constexpr double saving_if_on_the_way = 2;
constexpr double long_life = 48 * 3600;

Count rounded_up(double jobs) { return static_cast<Count>(std::ceil(std::max(jobs, 0.0))); }

double waits_for(Count planned) { return 1 + static_cast<double>(planned) / pilots_per_wait; }

/// The part of a pilot's cost that does not depend on the queue.
double cost_of_waste(const PilotVariant& pilot, double life, double chance, const JobSize& job, Count jobs) {
  const auto& slot = pilot.slot;
  const auto job_cpus =
      job.whole_slot || !slot.divisible ? slot.free.cpus : job.request_at(slot.free.cpus).cpus;
  const auto filled = chance * job_cpus * static_cast<double>(std::clamp<Count>(pilot.holds(job), 1, jobs));
  const auto drains =
      pilot.cpus() > job_cpus ? long_life / std::clamp(life, long_life / 4, long_life) - 1 : 0;
  return cost_per_doubling_of_size * std::log2(pilot.cpus() / job_cpus) +
         cost_of_unfilled_cores * (pilot.cpus() / filled - 1) + cost_of_a_short_life * drains +
         (slot.free.gpus > 0 && job.request.gpus == 0 ? cost_of_unused_gpus : 0);
}

}  // namespace

std::vector<Need> joined_where_alike(std::vector<Need> needs) {
  std::vector<Need> joined;
  std::map<std::pair<const Prospects*, JobSize>, std::size_t> places;
  for (auto& need : needs) {
    if (need.jobs() <= 0) continue;
    auto outline = need.size;
    outline.request.memory = std::ilogb(std::max(outline.request.memory - 1, 512.0));
    outline.request.disk = 0;
    const auto [place, is_new] = places.try_emplace({need.prospects, outline}, joined.size());
    if (is_new) {
      joined.push_back(std::move(need));
      continue;
    }
    // They fit the same pilots, so their mean size does too.
    auto& all = joined[place->second];
    for (const auto amount : {&Resources::memory, &Resources::disk})
      all.size.request.*amount +=
          (need.size.request.*amount - all.size.request.*amount) * need.jobs() / (all.jobs() + need.jobs());
    all.counts += need.counts;
    all.waiting += need.waiting;
    all.expected += need.expected;
  }
  return joined;
}

Packer::Packer(std::span<EntrySupply> entries, Count room, double eagerness, UnixTime now, Seconds patience)
    : entries_(entries),
      room_(room),
      eagerness_(eagerness),
      now_(now),
      patience_(patience),
      queues_(entries.size()),
      spares_(entries.size()) {}

void Packer::plan_at_least(std::size_t entry, Count planned) {
  const auto& supply = entries_[entry];
  while (supply.planned < std::min(planned, supply.most))
    add_pilot(entry, supply.variants.front(), {.request = {.cpus = 1}}, 0);
}

void Packer::plan_for(const Need& need) {
  if (need.jobs() <= negligible || room_ <= 0) return;
  Task task{need, rounded_up(need.jobs()), need.jobs()};
  planned_.emplace_back();
  for (const auto& prospect : *need.prospects) queues_[entries_[prospect.entry].queue].given = 0;
  use_spare_room(task);
  add_pilots(task, false);
  if (task.places < need.waiting) add_pilots(task, true);
  if (need.waiting > 0) add_probes(task);
}

void Packer::share_the_room() {
  const auto claims =
      std::ranges::to<std::vector<Count>>(planned_ | std::views::transform(std::ranges::ssize));
  const auto shares = fair_shares(claims, room_);
  for (const auto& [pilots, share] : std::views::zip(planned_, shares)) {
    for (const auto entry : pilots | std::views::drop(share)) {
      auto& supply = entries_[entry];
      const auto kept = 1 - 1 / static_cast<double>(supply.planned--);
      supply.lost_its_share = supply.planned == 0;
      supply.jobs_in_new_pilots *= kept;
      supply.expected_jobs_in_new_pilots *= kept;
      supply.probes = std::min(supply.probes, supply.planned);
      supply.places_kept = std::min(supply.places_kept, supply.planned);
    }
  }
}

double Packer::credit_of_next(const EntrySupply& entry) const {
  return entry.reliability.trust *
         std::min(1.0, waits_counted_in_full / eagerness_ / waits_for(queues_[entry.queue].planned));
}

double Packer::cost_of_next(const Prospect& prospect, const Task& task) const {
  const auto& entry = entries_[prospect.entry];
  const bool on_the_way = entry.planned < entry.reliability.on_the_way;
  return waits_for(queues_[entry.queue].planned) / std::sqrt(entry.reliability.trust) +
         cost_of_waste(entry.variants[prospect.variant], entry.life, prospect.chance, task.need.size,
                       task.jobs) -
         (on_the_way ? saving_if_on_the_way : 0);
}

void Packer::give(Task& task, std::size_t entry, double places, double credit) {
  auto& supply = entries_[entry];
  queues_[supply.queue].given += places;
  task.left -= credit * places;
  task.places += supply.reliability.trust * places;
  supply.jobs_in_new_pilots += places * task.need.waiting / task.need.jobs();
  supply.expected_jobs_in_new_pilots += places * task.need.expected / task.need.jobs();
}

void Packer::use_spare_room(Task& task) {
  const auto& job = task.need.size;
  for (const auto& prospect : *task.need.prospects) {
    const auto i = prospect.entry;
    if (task.left <= negligible || !prospect.is_expected() || !spares_[i].largest.may_fit(job)) continue;
    const auto lacking = [&] {
      return rounded_up(static_cast<double>(task.jobs) - queues_[entries_[i].queue].given);
    };
    for (auto spare : std::exchange(spares_[i], {}).all) {
      const auto credit = spare.credit / static_cast<double>(spare.slots);
      for (; spare.slots > 0 && task.left > negligible && lacking() > 0 && spare.room.fits(job);
           --spare.slots) {
        auto room = spare.room;
        give(task, i, prospect.chance * static_cast<double>(room.take(job, lacking())), credit);
        spare.credit -= credit;
        keep(i, {room, 1, credit});
      }
      keep(i, spare);
    }
  }
}

/// As a last resort, a slow entry is asked for more than it is trusted with: jobs that have nowhere else are
/// better off with a place in its queue.
void Packer::add_pilots(Task& task, bool as_a_last_resort) {
  const auto wanted = as_a_last_resort ? task.need.waiting : static_cast<double>(task.jobs);
  const auto lacking = [&](const EntrySupply& entry) {
    return rounded_up(wanted - queues_[entry.queue].given);
  };
  const auto can_take = [&](const EntrySupply& entry) {
    const bool is_trusted =
        as_a_last_resort ? entry.reliability.delivers() : entry.planned < entry.reliability.most;
    return is_trusted && entry.planned < entry.most && lacking(entry) > 0;
  };
  using Offer = std::pair<double, const Prospect*>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer = [&](const Prospect& prospect) {
    if (prospect.is_expected() && can_take(entries_[prospect.entry]))
      offers.emplace(cost_of_next(prospect, task), &prospect);
  };
  if (task.left > negligible) std::ranges::for_each(*task.need.prospects, offer);

  const auto enough =
      as_a_last_resort ? wanted : task.places + task.left * (1 + hedge * eagerness_) + hedge_for_few_jobs;
  while (task.left > negligible && task.places < enough && task.pilots < room_ && !offers.empty()) {
    const auto& prospect = *offers.top().second;
    offers.pop();
    const auto& entry = entries_[prospect.entry];
    if (!can_take(entry)) continue;
    const auto credit = credit_of_next(entry);
    const auto placed =
        add_pilot(prospect.entry, entry.variants[prospect.variant], task.need.size, lacking(entry));
    give(task, prospect.entry, prospect.chance * static_cast<double>(placed), credit);
    ++task.pilots;
    offer(prospect);
  }
}

/// Asks for one pilot at a few entries whose pilots may not suit the jobs, to see. The less hope there is for
/// an entry, the worse off the jobs must be.
void Packer::add_probes(const Task& task) {
  using enum Prospect::Outlook;
  const auto& need = task.need;
  const bool lacks_places = task.places < need.waiting;
  std::vector<std::tuple<Prospect::Outlook, bool, bool, UnixTime, std::size_t>> candidates;
  bool has_a_new_pilot = false;
  for (const auto& prospect : *need.prospects) {
    const auto& entry = entries_[prospect.entry];
    const auto newest_at = entry.after.pilots.newest_at;
    has_a_new_pilot |= entry.pilots_in_pool > 0 && now_ - newest_at < patience_.count();
    const bool is_due = prospect.outlook == untried    ? lacks_places || need.counts.idle_10m > 0
                        : prospect.outlook == doubtful ? lacks_places || need.counts.idle_1h > 0
                                                       : prospect.outlook == refused && task.places < 1;
    if (is_due && entry.most > 0) {
      candidates.emplace_back(prospect.outlook, entry.reliability.trouble == Reliability::Trouble::none,
                              entry.planned + entry.reliability.on_the_way > 0, -newest_at, prospect.entry);
    }
  }
  std::ranges::sort(candidates, std::greater{});
  for (Count probes = 0; const auto& [outlook, is_sound, is_asked, age, entry] : candidates) {
    // A pilot that has just joined has already shown that nothing has changed.
    if (probes++ >= several_pilots || (outlook == refused && (probes > 1 || has_a_new_pilot))) return;
    if (entries_[entry].planned == 0) entries_[entry].probes = 1;
    plan_at_least(entry, 1);
  }
}

/// Returns how many of the jobs it holds.
Count Packer::add_pilot(std::size_t entry, const PilotVariant& pilot, const JobSize& job, Count jobs) {
  auto& supply = entries_[entry];
  const auto credit = credit_of_next(supply);
  Count placed = 0;
  auto empty = pilot.slots;
  for (; empty > 0 && placed < jobs; --empty) {
    auto room = pilot.slot;
    placed += room.take(job, jobs - placed);
    keep(entry, {room, 1, credit});
  }
  keep(entry, {pilot.slot, empty, credit * static_cast<double>(empty)});
  ++supply.planned;
  ++queues_[supply.queue].planned;
  planned_.back().push_back(entry);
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
