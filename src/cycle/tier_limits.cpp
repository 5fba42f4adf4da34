#include "cycle/tier_limits.hpp"

#include <ranges>

#include "demand/tier_room.hpp"

namespace glidepath::cycle {
namespace {

struct TierRows {
  std::vector<demand::TierRoom::Row> rows;
  std::vector<EntryDecision*> decisions;
};

/// Also drops the line of an entry that is now in no tier, since its pilots are free from here on.
std::vector<TierRows> rows_by_tier(Decisions& decisions, Ledger& ledger) {
  const auto& tiers = decisions.config->tiers;
  std::vector<TierRows> by_tier(tiers.size());
  for (auto& [group, plan, entries] : decisions.groups) {
    // A blind plan asks for nothing, and may have been made under an earlier configuration.
    const bool is_blind = plan->visibility == Visibility::blind;
    for (auto& entry : entries) {
      const auto& terms = entry.plan->tier;
      const auto line = ledger.lines.find({group->name, entry.id()});
      const bool has_line = line != ledger.lines.end();
      if (!terms && has_line && !is_blind) ledger.lines.erase(line);
      if (!terms || terms->tier >= tiers.size()) continue;
      if (is_blind && has_line && line->second.tier != tiers[terms->tier].name) continue;
      by_tier[terms->tier].rows.push_back({group, entry.plan});
      by_tier[terms->tier].decisions.push_back(&entry);
    }
  }
  return by_tier;
}

/// A maximum of 0 stands for a request that asks for no pilot, whose own maximum then does no harm.
void lower_to(Count max, EntryDecision& decision) {
  decision.idle = std::min(decision.idle, max);
  if (max > 0) decision.max = std::min(decision.max, max);
}

void wait_for_the_store(const Spending& spending, const GroupEntry& where, EntryDecision& decision) {
  if (!spending.writes_ahead || decision.idle == 0) return;
  const auto stored = spending.stored_asks.contains(where) ? spending.stored_asks.at(where) : 0;
  decision.awaits_ledger = stored < decision.max;
  lower_to(stored, decision);
}

}  // namespace

void keep_within_tiers(Decisions& decisions, const Snapshot& snapshot, UnixTime now) {
  const auto& config = *decisions.config;
  if (config.tiers.empty() && !snapshot.spending) return;
  auto ledger = snapshot.spending ? snapshot.spending->ledger : Ledger{};
  for (auto& line : ledger.lines | std::views::values) line.asked = 0;
  const auto by_tier = rows_by_tier(decisions, ledger);
  for (std::size_t i = 0; i < by_tier.size(); ++i) {
    const auto& tier = config.tiers[i];
    demand::TierRoom room(config, i, snapshot, now, by_tier[i].rows);
    for (std::size_t row = 0; auto* const decision : by_tier[i].decisions) {
      const GroupEntry where{by_tier[i].rows[row].group->name, decision->id()};
      decision->is_capped = tier.max_cores || tier.budget;
      if (decision->sent().idle > 0) {
        lower_to(room.take_up_to(row, decision->max), *decision);
        if (tier.budget && snapshot.spending) wait_for_the_store(*snapshot.spending, where, *decision);
      }
      ledger.lines[where] = room.line_of(row++);
    }
    decisions.tiers.push_back(room.standing());
  }
  std::erase_if(ledger.lines, [](const auto& each) { return each.second.is_empty(); });
  decisions.ledger = std::make_shared<Ledger>(std::move(ledger));
}

void spare_pilots_held_back(Decisions& decisions) {
  for (auto& group : decisions.groups) {
    for (auto& entry : group.entries) {
      const auto& planned = entry.plan->size;
      if (entry.idle < planned.idle_within_max() || entry.max < planned.max) entry.permit.reset();
    }
  }
}

}  // namespace glidepath::cycle
