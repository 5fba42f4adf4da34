#include "demand/packing/tier_shares.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>

#include "demand/packing/congestion.hpp"
#include "demand/packing/group_demand.hpp"

namespace glidepath::demand::packing {
namespace {

/// In the packer's unit, the wait for one pilot. A dearer entry is used once the cheaper ones have long
/// queues.
constexpr double cost_per_doubling_of_price = 10;

/// Places, each behind its key.
template <class Key>
using LeastFirst = std::priority_queue<std::pair<Key, std::size_t>, std::vector<std::pair<Key, std::size_t>>,
                                       std::greater<>>;

}  // namespace

TierShares::TierShares(std::size_t tier, std::span<Draft* const> drafts)
    : rows_(rows_of(tier, drafts)),
      room_(room_for(tier, drafts, rows_)),
      name_(drafts.front()->input.config.tiers[tier].name) {
  const auto& settings = drafts.front()->input.config.tiers[tier];
  if (settings.has_limits()) spare_room_at_full_entries(settings.budget.has_value());
  std::vector<Count> open_rows(drafts.size());
  for (std::size_t i = 0; i < rows_.size(); ++i)
    open_rows[rows_[i].group] += std::min(rows_[i].supply->most, room_.most_for(i)) > 0 ? 1 : 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    auto& entry = *rows_[i].supply;
    const auto if_alone = room_.most_if_alone(i);
    // A group that has no room still plans a pilot, which is its claim on the others.
    const bool claims = open_rows[rows_[i].group] == 0 && if_alone > entry.present;
    entry.most = std::min(entry.most, claims ? 1 : room_.most_for(i));
    if (!settings.price) continue;
    // Queued pilots stay while jobs wait, so a cheap entry that starts none must not get all the room.
    if (entry.pilots_in_pool == 0 && open_rows[rows_[i].group] > 1)
      entry.most = std::min(entry.most, (if_alone + 1) / 2);
    // Only the differences within a tier matter. A price of 0 has no logarithm, and an unknown one is the
    // dearest.
    const auto per_core = entry.seen->plan.tier->price.value_or(1e9) / rows_[i].cores_of_a_pilot();
    entry.cost_of_price = cost_per_doubling_of_price * std::log2(std::max(per_core, 1e-9));
  }
}

/// Pilots that stand in a full entry's queue would hold room that another entry could use. And a budget pays
/// for them whenever the Factory cannot be watched.
void TierShares::spare_room_at_full_entries(bool has_budget) {
  auto entries = rows_ | std::views::transform(&Row::supply);
  const auto may_have_room = [](const EntrySupply* entry) {
    return entry->most > 0 && entry->counted_on > 0 && !entry->is_known_full;
  };
  const bool another_may_have_room = std::ranges::any_of(entries, may_have_room);
  for (auto* entry : entries) {
    if (!entry->after.congestion.is_full()) continue;
    if (another_may_have_room || (has_budget && entry->pilots_in_pool > 0))
      entry->most = std::min(entry->most, std::max(entry->counted_on, pressure_on(*entry)));
  }
}

std::vector<TierShares::Row> TierShares::rows_of(std::size_t tier, std::span<Draft* const> drafts) {
  std::vector<Row> rows;
  for (std::size_t group = 0; group < drafts.size(); ++group) {
    auto& entries = drafts[group]->sized.demand->entries;
    for (std::size_t entry = 0; entry < entries.size(); ++entry) {
      if (entries[entry].rank == tier + 1) rows.push_back({group, entry, &entries[entry]});
    }
  }
  return rows;
}

TierRoom TierShares::room_for(std::size_t tier, std::span<Draft* const> drafts, std::span<const Row> rows) {
  const auto& input = drafts.front()->input;
  std::vector<TierRoom::Row> all;
  for (const auto& row : rows)
    all.push_back({&drafts[row.group]->input.group, &row.supply->seen->plan, row.supply->present});
  return {input.config, tier, input.snapshot, input.now, all};
}

void TierShares::grant() {
  struct Group {
    double cores = 0;
    LeastFirst<std::pair<double, double>> wanting;
  };
  std::map<std::size_t, Group> groups;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    auto& group = groups[rows_[i].group];
    group.cores += rows_[i].cores();
    if (rows_[i].supply->planned > 0) group.wanting.emplace(rows_[i].price_and_cores(), i);
  }
  LeastFirst<double> turns;
  for (const auto& [number, group] : groups) {
    if (!group.wanting.empty()) turns.emplace(group.cores, number);
  }
  // A request renews its own seats, so a group that has more than one which is refused must let some lapse.
  auto enough = unknown_amount;
  while (!turns.empty() && turns.top().first < enough) {
    auto& group = groups.at(turns.top().second);
    turns.pop();
    const auto i = group.wanting.top().second;
    group.wanting.pop();
    auto& row = rows_[i];
    if (room_.take_one(i)) {
      group.cores += row.cores_of_a_pilot();
      if (++row.granted < row.supply->planned) group.wanting.emplace(row.price_and_cores(), i);
    } else if (group.wanting.empty() && room_.most_if_alone(i) > row.supply->present + row.granted) {
      enough = std::min(enough, group.cores + row.cores_of_a_pilot());
    }
    if (!group.wanting.empty()) turns.emplace(group.cores, row.group);
  }
}

bool TierShares::cut_to_the_room(std::map<std::size_t, Packer>& packers_by_group) {
  grant();
  bool has_cut = false;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const auto& [group, entry, supply, granted] = rows_[i];
    if (auto why = room_.why_no_more(i); !why.empty()) supply->tier_limit = std::move(why);
    supply->to_follow = std::min(supply->to_follow, room_.most_for(i));
    if (granted == supply->planned) continue;
    supply->to_follow = 0;
    if (supply->tier_limit.empty())
      supply->tier_limit =
          fmt::format("the limits of tier {} leave their room to a group that has less", name_);
    packers_by_group.at(group).cut_to(entry, granted);
    has_cut = true;
  }
  return has_cut;
}

}  // namespace glidepath::demand::packing
