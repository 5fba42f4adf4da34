#include "cycle/bookkeeping.hpp"

#include <algorithm>
#include <ranges>

#include "demand/tier_terms.hpp"
#include "model/row.hpp"

namespace glidepath::cycle {
namespace {

constexpr UnixTime last_storable_time = UnixTime{1} << 39U;
constexpr Seconds unused_account_is_kept = std::chrono::days{400};

const FactoryAds* ads_of(const std::string& collector, const Snapshot& snapshot) {
  const auto found = snapshot.factories.find(collector);
  return found == snapshot.factories.end() ? nullptr : found->second.get();
}

/// 0 if no ad says.
UnixTime last_heard_from(const FactoryAds* ads) {
  UnixTime heard = 0;
  if (ads == nullptr) return heard;
  for (const auto& entry : ads->entries)
    heard = std::max(heard, time_in(entry->ad["LastHeardFrom"]).value_or(0));
  return std::min(heard, last_storable_time);
}

/// Returns the seconds that have passed. Our own measure misses the time that a virtual machine was
/// suspended, and one by the wall clock may be wrong either way.
double wind(CollectorClock& clock, UnixTime heard, double ours, bool by_wall_clock) {
  const auto said = static_cast<double>(heard);
  if (by_wall_clock && heard >= clock.heard)
    ours = std::min(ours, std::max(said + FactoryDelays::ad_lifetime - clock.time, 0.0));
  const auto passed = std::max(ours, said - clock.time);
  clock.time += passed;
  if (heard == 0 || heard == clock.heard) return passed;
  if (clock.time - said > FactoryDelays::between_counts + (by_wall_clock ? 0 : ours)) clock.time = said;
  clock.heard = heard;
  return passed;
}

/// Returns the seconds that have passed at each collector whose clock is known.
std::map<std::string, double> wind_clocks(Spending& spending, const Snapshot& snapshot, double ours,
                                          bool by_wall_clock) {
  auto& clocks = spending.ledger.clocks;
  std::map<std::string, double> passed;
  for (auto& [collector, clock] : clocks)
    passed[collector] = wind(clock, last_heard_from(ads_of(collector, snapshot)), ours, by_wall_clock);
  for (const auto& [collector, ads] : snapshot.factories) {
    const auto heard = last_heard_from(ads.get());
    if (heard == 0) continue;
    const auto& clock = clocks.try_emplace(collector, heard, static_cast<double>(heard)).first->second;
    spending.earliest = std::min(spending.earliest, static_cast<UnixTime>(clock.time));
    spending.latest = std::max(spending.latest, static_cast<UnixTime>(clock.time));
  }
  return passed;
}

const config::Tier* tier_of(const config::Config& config, const config::Group& group, const Entry& entry) {
  const auto terms = demand::tier_terms(config, group, entry.ad, {});
  return terms ? &config.tiers[terms->tier] : nullptr;
}

/// Whether a line of the former tier is now one of `tier`.
bool has_taken_over(const config::Tier& tier, const std::string& former, const Ledger& ledger,
                    const config::Config& config, const Snapshot& snapshot) {
  return std::ranges::any_of(ledger.lines, [&](const auto& each) {
    const auto& [group_name, id] = each.first;
    const auto group = std::ranges::find(config.groups, group_name, &config::Group::name);
    const auto* ads = ads_of(id.collector, snapshot);
    if (each.second.tier != former || group == config.groups.end() || ads == nullptr) return false;
    const auto* const entry = ads->entry_named(id.name);
    return entry != nullptr && tier_of(config, *group, *entry) == &tier;
  });
}

/// A new name must not bring a new amount, so a renamed tier keeps its account.
void open_account(const config::Tier& tier, Spending& spending, const config::Config& config,
                  const Snapshot& snapshot) {
  auto& ledger = spending.ledger;
  const auto former = std::ranges::find_if(ledger.accounts, [&](const auto& each) {
    return config.tier_named(each.first) == nullptr &&
           (each.second.entries == tier.entries.text() ||
            has_taken_over(tier, each.first, ledger, config, snapshot));
  });
  if (former == ledger.accounts.end()) {
    ledger.accounts[tier.name].since = spending.earliest;
    return;
  }
  for (auto& line : ledger.lines | std::views::values) {
    if (line.tier == former->first) line.tier = tier.name;
  }
  ledger.accounts[tier.name] = std::move(former->second);
  ledger.accounts.erase(former);
}

void keep_accounts(Spending& spending, const config::Config& config, const Snapshot& snapshot) {
  auto& accounts = spending.ledger.accounts;
  for (const auto& tier : config.tiers) {
    if (!accounts.contains(tier.name)) open_account(tier, spending, config, snapshot);
    auto& account = accounts[tier.name];
    if (account.sharing && account.entries != tier.entries.text()) account.sharing->not_at.clear();
    account.entries = tier.entries.text();
  }
  std::erase_if(accounts, [&](const auto& each) {
    const auto& [name, account] = each;
    const auto used_at = account.buckets.empty() ? account.since : account.buckets.back().time;
    return config.tier_named(name) == nullptr &&
           Seconds{spending.earliest - used_at} > unused_account_is_kept;
  });
}

/// A clock that leapt ahead and came back has left charges that would count in every month until then. One
/// clock alone may itself have leapt back, so two must agree.
void redate_charges_from_the_future(Spending& spending, const Snapshot& snapshot) {
  constexpr UnixTime an_hour = 3600;
  const bool has_a_witness = std::ranges::any_of(
      snapshot.factories, [](const auto& each) { return last_heard_from(each.second.get()) > 0; });
  if (!has_a_witness || spending.latest - spending.earliest > an_hour) return;
  for (auto& account : spending.ledger.accounts | std::views::values) {
    for (auto& bucket : account.buckets) {
      if (bucket.time > spending.latest + 24 * an_hour) bucket.time = spending.latest;
    }
  }
}

/// Returns the pilot-seconds to charge.
double advance_line(const GroupEntry& where, LedgerLine& line, double seconds, const config::Config& config,
                    const Snapshot& snapshot) {
  auto due = line.let_pass(seconds);
  line.is_counted = false;
  if (const auto* ads = ads_of(where.second.collector, snapshot))
    due += line.observe({*ads, config.name + '.' + where.first, where.second.name}, FactoryDelays(config));
  return line.has_outlived_its_pilots() ? due + line.reserved : due;
}

bool shows_a_run(const ClientStatus& status) {
  const auto pilots = status.pilots.value_or(PilotCounts{});
  return pilots.idle + pilots.running + pilots.held.value_or(0) > 0 || status.published_idle > 0 ||
         status.counters[FactoryCounter::RequestedMaxGlideins] > 0;
}

}  // namespace

void advance(Spending& spending, const config::Config& config, const Snapshot& snapshot, UnixTime now,
             std::optional<Duration> elapsed) {
  auto& ledger = spending.ledger;
  now = std::clamp<UnixTime>(now, 0, last_storable_time);
  const auto by_wall_clock = Seconds{now - std::exchange(ledger.time, now)};
  const auto ours =
      std::max((elapsed ? std::chrono::duration<double>(*elapsed) : by_wall_clock).count(), 0.0);
  spending.earliest = spending.latest = now;
  const auto passed = wind_clocks(spending, snapshot, ours, !elapsed);
  ledger.counted += std::ranges::fold_left(passed | std::views::values, ours, std::ranges::max);
  keep_accounts(spending, config, snapshot);
  redate_charges_from_the_future(spending, snapshot);

  for (auto& [where, line] : ledger.lines) {
    const auto& collector = where.second.collector;
    const auto due =
        advance_line(where, line, passed.contains(collector) ? passed.at(collector) : ours, config, snapshot);
    const auto clock = ledger.clocks.find(collector);
    const auto* tier = config.tier_named(line.tier);
    ledger.accounts[line.tier].charge(
        clock == ledger.clocks.end() ? now : static_cast<UnixTime>(clock->second.time), line.cost_of(due),
        tier != nullptr && tier->budget ? tier->budget->term.begin : 0);
  }
  std::erase_if(ledger.lines, [](const auto& each) {
    return each.second.is_empty() || each.second.has_outlived_its_pilots();
  });
}

void look_for_an_earlier_run(Spending& spending, const config::Config& config, const Snapshot& snapshot) {
  auto& ledger = spending.ledger;
  for (const auto& [collector, ads] : snapshot.factories) {
    // A collector that has just restarted has no ads yet.
    if (ads->entries.empty() || ledger.unchecked.erase(collector) == 0) continue;
    for (const auto& group : config.groups) {
      for (const auto& entry : ads->entries) {
        if (!shows_a_run(ads->client_status(group.client_name, entry->id.name))) continue;
        const auto* tier = tier_of(config, group, *entry);
        if (tier == nullptr || !tier->budget) continue;
        if (auto& account = ledger.accounts[tier->name]; !account.stated) account.lost_at = spending.latest;
      }
    }
  }
}

}  // namespace glidepath::cycle
