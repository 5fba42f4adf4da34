#include "safety/budget.hpp"

#include <algorithm>
#include <vector>

namespace glidepath::safety {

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
    if (!claim.needs_turn || turns.contains(where)) continue;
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
    turns.try_emplace(where);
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
