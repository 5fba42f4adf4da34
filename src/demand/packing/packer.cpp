#include "demand/packing/packer.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>

#include "demand/fair_share.hpp"
#include "demand/packing/congestion.hpp"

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

Packer::Packer(std::span<EntrySupply> entries, Count room, std::optional<double> eagerness, UnixTime now,
               Seconds patience)
    : entries_(entries),
      room_(std::max<Count>(room, 0)),
      eagerness_(eagerness),
      now_(now),
      patience_(patience),
      queues_(entries.size()),
      spares_(entries.size()),
      dropped_(entries.size()) {}

void Packer::plan_at_least(std::size_t entry, Count planned) {
  const auto& supply = entries_[entry];
  while (supply.planned < std::min(planned, supply.most))
    add_pilot(entry, supply.variants.front(), {.request = {.cpus = 1}}, 0);
}

void Packer::plan_for(const Need& need, Urgency urgency) {
  provisions_.emplace_back();
  if (need.jobs() <= negligible || room_ <= 0) return;
  Task task{need, rounded_up(need.jobs()), need.jobs()};
  for (const auto& prospect : *need.prospects) {
    const auto& entry = entries_[prospect.entry];
    queues_[entry.queue].given = 0;
    // Otherwise one full entry after another would have to show it, while the jobs wait on.
    task.is_wary |=
        urgency.is_overdue && urgency.may_pass_on && prospect.is_expected() && entry.is_known_full;
  }
  use_spare_room(task);
  if (!eagerness_) add_pilots(task, Pass::dependable);
  add_pilots(task, Pass::usual);
  add_pilots(task, Pass::last_resort);
  if (eagerness_ && urgency.may_pass_on) {
    add_pilots(task, Pass::dependable);
    // An untried entry must have time to deliver before the jobs are overdue.
    const auto in_doubt = need.waiting - (urgency.is_late ? 0 : task.counted_on);
    if (in_doubt > least_need) press_all_entries(task, in_doubt);
  }
  if (need.waiting > 0 && (eagerness_ || task.places < need.waiting)) add_probes(task);
}

void Packer::drop_a_pilot(std::size_t entry) {
  auto& supply = entries_[entry];
  const auto kept = 1 - 1 / static_cast<double>(supply.planned--);
  ++dropped_[entry];
  supply.jobs_in_new_pilots *= kept;
  supply.expected_jobs_in_new_pilots *= kept;
  supply.probes = std::min(supply.probes, supply.planned);
  supply.places_kept = std::min(supply.places_kept, supply.planned);
}

void Packer::share_the_room() {
  const auto claims = std::ranges::to<std::vector<Count>>(
      provisions_ | std::views::transform([](const Provision& each) { return std::ssize(each.pilots); }));
  for (auto&& [provision, share] : std::views::zip(provisions_, fair_shares(claims, room_))) {
    for (; std::ssize(provision.pilots) > share; provision.pilots.pop_back()) {
      const auto entry = provision.pilots.back().entry;
      drop_a_pilot(entry);
      entries_[entry].lost_its_share = entries_[entry].planned == 0;
    }
  }
}

void Packer::cut_to(std::size_t entry, Count planned) {
  std::vector<Count> claims;
  claims.reserve(provisions_.size());
  for (const auto& provision : provisions_)
    claims.push_back(std::ranges::count(provision.pilots, entry, &Places::entry));
  for (auto&& [provision, share] : std::views::zip(provisions_, fair_shares(claims, planned))) {
    Count seen = 0;
    std::erase_if(provision.pilots,
                  [&](const Places& each) { return each.entry == entry && ++seen > share; });
  }
  while (entries_[entry].planned > planned) drop_a_pilot(entry);
}

std::vector<double> Packer::places_to_count_on() const {
  std::vector<double> all;
  for (const auto& [pilots, spare] : provisions_ | std::views::drop(1)) {
    auto& places = all.emplace_back();
    for (const auto& each : pilots) places += each.counted_on;
    for (const auto& [entry, counted_on] : spare) {
      const auto planned = static_cast<double>(entries_[entry].planned);
      places += counted_on * planned / (planned + static_cast<double>(dropped_[entry]));
    }
  }
  return all;
}

Count Packer::pilots_to_count_on() const {
  Count pilots = 0;
  for (const auto& provision : provisions_)
    pilots += std::ranges::count_if(provision.pilots, [](const Places& each) { return each.counted_on > 0; });
  return pilots;
}

double Packer::trust_in(const EntrySupply& entry) const {
  return !eagerness_ && entry.reliability.delivers() ? 1 : entry.reliability.trust;
}

double Packer::credit_of_next(const EntrySupply& entry) const {
  if (!eagerness_) return trust_in(entry);
  return trust_in(entry) *
         std::min(1.0, waits_counted_in_full / *eagerness_ / waits_for(queues_[entry.queue].planned));
}

double Packer::cost_of_next(const Prospect& prospect, const Task& task) const {
  const auto& entry = entries_[prospect.entry];
  const bool on_the_way = entry.planned < entry.reliability.on_the_way;
  return waits_for(queues_[entry.queue].planned) / std::sqrt(entry.reliability.trust) + entry.cost_of_price +
         cost_of_waste(entry.variants[prospect.variant], entry.life, prospect.chance, task.need.size,
                       task.jobs) -
         (on_the_way ? saving_if_on_the_way : 0);
}

/// Returns the places that are counted on.
double Packer::give(Task& task, std::size_t entry, double places, double credit) {
  auto& supply = entries_[entry];
  queues_[supply.queue].given += places;
  task.left -= credit * places;
  task.places += trust_in(supply) * places;
  supply.jobs_in_new_pilots += places * task.need.waiting / task.need.jobs();
  supply.expected_jobs_in_new_pilots += places * task.need.expected / task.need.jobs();
  const auto counted_on = task.counts_on(supply, supply.planned) ? places : 0;
  task.counted_on += counted_on;
  return counted_on;
}

void Packer::use_spare_room(Task& task) {
  const auto& job = task.need.size;
  for (const auto& prospect : *task.need.prospects) {
    const auto i = prospect.entry;
    if (task.left <= negligible || !prospect.is_expected() || !spares_[i].largest.may_fit(job)) continue;
    const auto lacking = [&] {
      return rounded_up(static_cast<double>(task.jobs) - queues_[entries_[i].queue].given);
    };
    double counted_on = 0;
    for (auto spare : std::exchange(spares_[i], {}).all) {
      const auto credit = spare.credit / static_cast<double>(spare.slots);
      for (; spare.slots > 0 && task.left > negligible && lacking() > 0 && spare.room.fits(job);
           --spare.slots) {
        auto room = spare.room;
        counted_on += give(task, i, prospect.chance * static_cast<double>(room.take(job, lacking())), credit);
        spare.credit -= credit;
        keep(i, {room, 1, credit});
      }
      keep(i, spare);
    }
    if (counted_on > 0) provisions_.back().spare.push_back({i, counted_on});
  }
}

bool Packer::is_short(const Task& task, Pass pass, double enough) const {
  if (task.pilots >= room_) return false;
  if (pass == Pass::dependable) return task.counted_on < enough - negligible;
  return task.left > negligible && task.places < enough;
}

void Packer::add_pilots(Task& task, Pass pass) {
  const bool hedges = pass == Pass::usual && eagerness_;
  const auto wanted = pass == Pass::usual ? static_cast<double>(task.jobs) : task.need.waiting;
  const auto enough =
      hedges ? task.places + task.left * (1 + hedge * *eagerness_) + hedge_for_few_jobs : wanted;
  if (!is_short(task, pass, enough)) return;
  const auto lacking = [&](const EntrySupply& entry) {
    const auto elsewhere = pass == Pass::dependable ? task.counted_on : eagerness_ ? 0 : task.places;
    return rounded_up(wanted - std::max(queues_[entry.queue].given, elsewhere));
  };
  const auto is_trusted = [&](const EntrySupply& entry) {
    switch (pass) {
      case Pass::usual: return entry.planned < entry.reliability.most;
      case Pass::last_resort: return entry.reliability.delivers();
      case Pass::dependable: return task.counts_on(entry, entry.planned + 1);
    }
    std::unreachable();
  };
  const auto can_take = [&](const EntrySupply& entry) {
    return is_trusted(entry) && entry.planned < entry.most && lacking(entry) > 0;
  };
  using Offer = std::pair<double, const Prospect*>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer = [&](const Prospect& prospect) {
    if (prospect.is_expected() && can_take(entries_[prospect.entry]))
      offers.emplace(cost_of_next(prospect, task), &prospect);
  };
  std::ranges::for_each(*task.need.prospects, offer);

  while (is_short(task, pass, enough) && !offers.empty()) {
    const auto& prospect = *offers.top().second;
    offers.pop();
    const auto& entry = entries_[prospect.entry];
    if (!can_take(entry)) continue;
    const auto credit = credit_of_next(entry);
    const auto placed =
        add_pilot(prospect.entry, entry.variants[prospect.variant], task.need.size, lacking(entry));
    provisions_.back().pilots.back().counted_on =
        give(task, prospect.entry, prospect.chance * static_cast<double>(placed), credit);
    ++task.pilots;
    offer(prospect);
  }
}

/// Before jobs pass on, each entry that could run them has a chance to.
void Packer::press_all_entries(const Task& task, double jobs) {
  for (const auto& prospect : *task.need.prospects) {
    auto& entry = entries_[prospect.entry];
    if (!prospect.is_expected() || !entry.reliability.delivers()) continue;
    const auto holds =
        static_cast<double>(std::max<Count>(entry.variants[prospect.variant].holds(task.need.size), 1));
    const auto before = entry.planned;
    plan_at_least(prospect.entry,
                  std::min({pressure_on(entry), rounded_up(jobs / holds), entry.reliability.most}));
    entry.jobs_in_new_pilots += std::min(jobs, holds * static_cast<double>(entry.planned - before));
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
  provisions_.back().pilots.push_back({entry});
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
