#include "safety/budget.hpp"

#include <algorithm>
#include <vector>

namespace glidepath::safety {
namespace {

/// Returns false once the surplus has outgrown the turn. A turn that a trickle keeps alive shrinks to that
/// trickle, or it would go on covering the flood for which it was first given.
bool follow_surplus(Budget::Turn& turn, Count surplus, Seconds settle, Instant now) {
  constexpr Count jitter = 3;
  const auto covered = turn.covers.value_or(surplus);
  turn.smaller_since = 2 * surplus < covered ? std::optional(turn.smaller_since.value_or(now)) : std::nullopt;
  turn.covers = turn.smaller_since && now - *turn.smaller_since >= settle ? surplus : covered;
  return surplus <= std::max(2 * covered, covered + jitter);
}

}  // namespace

void Budget::settle_claims(const std::map<GroupEntry, Claim>& claims, const std::set<std::string>& unseen,
                           const config::Safety& safety, Instant now) {
  const auto may_need_turn = [&](const GroupEntry& where) {
    const auto claim = claims.find(where);
    return unseen.contains(where.first) || (claim != claims.end() && claim->second.needs_turn);
  };
  for (auto& [where, turn] : turns) {
    turn.unneeded_since =
        may_need_turn(where) ? std::nullopt : std::optional(turn.unneeded_since.value_or(now));
  }
  std::erase_if(turns, [&](const auto& each) {
    return each.second.unneeded_since && now - *each.second.unneeded_since >= safety.settle;
  });
  std::erase_if(waiting_since, [&](const auto& each) { return !may_need_turn(each.first); });

  std::vector<std::pair<Instant, GroupEntry>> line;
  double holding = 0;
  for (const auto& [where, claim] : claims) {
    if (claim.holds_pilots) ++holding;
    if (!claim.needs_turn) continue;
    if (const auto turn = turns.find(where); turn != turns.end()) {
      if (follow_surplus(turn->second, claim.surplus, safety.settle, now)) continue;
      turns.erase(turn);
    }
    const auto since = waiting_since.try_emplace(where, now).first->second;
    if (claim.allowed) line.emplace_back(since, where);
  }

  while (!recent_starts.empty() && now - recent_starts.front() >= safety.settle) recent_starts.pop_front();
  const auto places =
      std::max<std::size_t>(static_cast<std::size_t>(holding * safety.removal_budget_percent / 100), 1);
  std::ranges::sort(line);
  for (const auto& [since, where] : line) {
    if (recent_starts.size() >= places) break;
    recent_starts.push_back(now);
    turns.try_emplace(where, claims.at(where).surplus);
    waiting_since.erase(where);
  }
}

void Budget::pause() {
  for (auto& each : turns) each.second.unneeded_since.reset();
}

void Budget::end_turns_of(const std::string& group) {
  std::erase_if(turns, [&](const auto& each) { return each.first.first == group; });
}

}  // namespace glidepath::safety
