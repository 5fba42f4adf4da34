#include "report/accounting/meter.hpp"

#include <algorithm>
#include <ranges>

#include "demand/tier_terms.hpp"
#include "model/stated_size.hpp"
#include "report/accounting/job_claims.hpp"

namespace glidepath::accounting {
namespace {

constexpr std::size_t longest_site = 200;

Usage over_seconds(const Usage& rate, Count seconds) {
  Usage usage{.known_seconds = rate.known_seconds * seconds,
              .core_seconds = rate.core_seconds,
              .gpus_known_seconds = rate.gpus_known_seconds * seconds,
              .absent_known_seconds = rate.absent_known_seconds * seconds};
  for (auto& use : usage.core_seconds | std::views::values) use = use.times(static_cast<double>(seconds));
  return usage;
}

}  // namespace

/// One group's pilots at one entry.
struct Meter::Place {
  const config::Group* group = nullptr;  // Null if the configuration has none of that name.
  const Entry* entry = nullptr;          // Null if no Factory is seen to offer it.
  std::optional<TierTerms> terms{};
  Use in_pool{};
  Count pilots_in_pool = 0;
  Count pilots_running = 0;  // By the Factory.

  /// Each has the size that its entry states. Where that is left open, they are like those in the pool.
  [[nodiscard]] Use absent() const {
    if (pilots_running <= pilots_in_pool || group == nullptr || entry == nullptr) return {};
    const StatedSize stated(entry->ad, group->pilot);
    const auto startds = static_cast<double>(stated.startds);
    Use one{.absent = stated.cores_of_a_startd() * startds,
            .absent_gpus = stated.assumed.free.gpus * startds};
    if (terms && terms->cores) {
      one.absent = *terms->cores;
    } else if (stated.at_most.free.cpus == unknown_amount && pilots_in_pool > 0) {
      one.absent = in_pool.cores() / static_cast<double>(pilots_in_pool);
    }
    return one.times(static_cast<double>(pilots_running - pilots_in_pool));
  }

  /// Finds the entries and tiers of these places.
  static void describe(Places& places, const cycle::CycleInput& input, const Decisions& decisions) {
    for (const auto& decided : decisions.groups) {
      for (const auto& plan : decided.plan->entries) {
        const auto found = places.find({decided.group->name, plan.entry->id.name});
        if (found == places.end()) continue;
        found->second.entry = plan.entry.get();
        found->second.terms = plan.tier;
      }
    }
    const auto& config = *input.setup.config;
    for (auto& [where, place] : places) {
      const auto group = std::ranges::find(config.groups, where.first, &config::Group::name);
      if (group == config.groups.end()) continue;
      place.group = &*group;
      // Pilots go on running at an entry that their group no longer selects.
      for (const auto& ads : input.snapshot.factories | std::views::values) {
        if (place.entry != nullptr) break;
        place.entry = ads->entry_named(where.second);
        if (place.entry != nullptr) place.terms = demand::tier_terms(config, *group, place.entry->ad, {});
      }
    }
  }
};

void Meter::learn_sites(const Snapshot& snapshot, const Places& places) {
  EntrySites current;
  for (const auto& ads : snapshot.factories | std::views::values) {
    for (const auto& entry : ads->entries) current[entry->id.name] = site_of(*entry).substr(0, longest_site);
  }
  for (const auto& where : places | std::views::keys) current.insert(sites_.extract(where.second));
  sites_ = std::move(current);
}

void Meter::learn_tariffs(const config::Config& config, const Places& places) {
  auto earlier = std::exchange(tariffs_, {});
  for (const auto& [where, place] : places) {
    auto& tariff = tariffs_[where];
    if (place.terms) tariff = {config.tiers.at(place.terms->tier).name, place.terms->price};
    if (place.entry != nullptr || config.tiers.empty()) continue;
    const auto before = earlier.extract(where);
    tariff = before ? std::move(before.mapped()) : Tariff{unknown_name};
  }
}

void Meter::add_place(const PilotPlace& where, const Place& place, UsageRows& rows) const {
  auto use = place.in_pool;
  use += place.absent();
  if (use == Use{}) return;
  const auto& [tier, price] = tariffs_.at(where);
  const auto pilots = static_cast<double>(std::max(place.pilots_in_pool, place.pilots_running));
  if (price) use.cost = pilots * *price;
  if (!price && !tier.empty()) use.unpriced = pilots;
  const auto site = sites_.find(where.second);
  rows[{place.group != nullptr ? where.first : other_names, site == sites_.end() ? other_names : site->second,
        tier}] += use;
}

Accounts Meter::one_second(const cycle::CycleInput& input, const Decisions& decisions,
                           const RunningPilots& running) {
  const auto& config = *input.setup.config;
  LivePilots live(*input.snapshot.pool, config, running, departures_, input.now.unix_time);
  Places places;
  for (const auto& [where, each] : live.places())
    places[where] = {.in_pool = each.use, .pilots_in_pool = std::ssize(each.pilots)};
  for (const auto& [where, each] : running.places) places[where].pilots_running = each.count;
  Place::describe(places, input, decisions);
  learn_sites(input.snapshot, places);
  learn_tariffs(config, places);

  Accounts rate{.sites = {.known_seconds = 1,
                          .gpus_known_seconds = 1,
                          .absent_known_seconds = running.is_whole ? 1 : 0}};
  for (const auto& [where, place] : places) {
    add_place(where, place, rate.sites.core_seconds);
    // Without their entry, the size of absent pilots is unknown.
    if (place.entry == nullptr && place.pilots_running > place.pilots_in_pool)
      rate.sites.absent_known_seconds = 0;
  }
  add_job_claims(input.snapshot, live, rate);
  return rate;
}

std::map<UnixTime, Accounts> Meter::advance(const cycle::CycleInput& input, const Decisions& decisions) {
  const auto lap = stopwatch_.lap(input);
  const auto running = factory_counts_.advance(input);
  const auto rate = std::exchange(rate_, std::nullopt);
  if (const auto& pool = input.snapshot.pool; pool && !pool->young)
    rate_ = one_second(input, decisions, running);
  if (!rate || !rate_ || !lap.is_short) {
    unknown_seconds_ += lap.seconds;
    return {};
  }

  std::map<UnixTime, Accounts> hours;
  for (const auto& [hour, seconds] : lap.by_hour) {
    const auto& accounts =
        hours[hour] = {over_seconds(rate->sites, seconds), over_seconds(rate->owners, seconds),
                       over_seconds(rate->projects, seconds)};
    total_.known_seconds += seconds;
    for (const auto& [key, use] : accounts.sites.core_seconds)
      total_.core_seconds[{key.group, key.site}] += use;
  }
  fold_smallest(total_.core_seconds, UsageFiles::most_rows);
  return hours;
}

}  // namespace glidepath::accounting
