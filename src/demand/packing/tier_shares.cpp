#include "demand/packing/tier_shares.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>

#include "demand/packing/group_demand.hpp"

namespace glidepath::demand::packing {
namespace {

/// In the packer's unit, the wait for one pilot. A dearer entry is used once the cheaper ones have long
/// queues.
constexpr double cost_per_doubling_of_price = 10;

/// The one with the least first.
using FewestCores = std::priority_queue<std::pair<double, std::size_t>,
                                        std::vector<std::pair<double, std::size_t>>, std::greater<>>;

}  // namespace

TierShares::TierShares(std::size_t tier, std::span<Draft* const> drafts)
    : rows_(rows_of(tier, drafts)), room_(room_for(tier, drafts, rows_)) {
  // Pilots that stand in a full entry's queue would hold room that another entry could use.
  const bool spares_room =
      drafts.front()->input.config.tiers[tier].has_limits() && std::ranges::any_of(rows_, [](const Row& row) {
        const auto& entry = *row.supply;
        return entry.most > 0 && entry.counted_on > 0 && !entry.is_known_full;
      });
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    auto& entry = *rows_[i].supply;
    if (spares_room && entry.after.congestion.is_full())
      entry.most = std::min(entry.most, std::max(entry.counted_on, several_pilots));
    entry.most = std::min(entry.most, room_.most_for(i));
    // Only the differences within a tier matter. A price of 0 has no logarithm, and an unknown one is the
    // dearest.
    const auto per_core = entry.seen->plan.tier->price.value_or(1e9) / rows_[i].cores_of_a_pilot();
    if (drafts.front()->input.config.tiers[tier].price)
      entry.cost_of_price = cost_per_doubling_of_price * std::log2(std::max(per_core, 1e-9));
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
  for (const auto* draft : drafts) {
    if (draft->plan.visibility != Visibility::blind) continue;
    for (const auto& plan : draft->plan.entries) {
      if (plan.tier && plan.tier->tier == tier) all.push_back({&draft->input.group, &plan});
    }
  }
  return {input.config, tier, input.snapshot, input.now, all};
}

void TierShares::grant() {
  struct Group {
    double cores = 0;
    FewestCores wanting;
  };
  std::map<std::size_t, Group> groups;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    auto& group = groups[rows_[i].group];
    group.cores += rows_[i].cores();
    if (rows_[i].supply->planned > 0) group.wanting.emplace(rows_[i].cores(), i);
  }
  FewestCores turns;
  for (const auto& [number, group] : groups) {
    if (!group.wanting.empty()) turns.emplace(group.cores, number);
  }
  while (!turns.empty()) {
    auto& group = groups.at(turns.top().second);
    turns.pop();
    const auto i = group.wanting.top().second;
    group.wanting.pop();
    auto& row = rows_[i];
    if (room_.take_one(i)) {
      group.cores += row.cores_of_a_pilot();
      if (++row.granted < row.supply->planned) group.wanting.emplace(row.cores(), i);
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
    packers_by_group.at(group).cut_to(entry, granted);
    has_cut = true;
  }
  return has_cut;
}

}  // namespace glidepath::demand::packing
