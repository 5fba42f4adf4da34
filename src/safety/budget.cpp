#include "safety/budget.hpp"

#include <algorithm>
#include <vector>

namespace glidepath::safety {

void Budget::settle_claims(const std::map<EntryId, Claim>& claims, const config::Safety& safety,
                           Instant now) {
  std::erase_if(waiting_since_, [&](const auto& each) { return !claims.contains(each.first); });
  std::vector<std::pair<Instant, EntryId>> queue;
  double holding = 0;
  for (const auto& [entry, claim] : claims) {
    if (claim.holds_pilots) ++holding;
    if (!claim.proposed) removing_.erase(entry);
    if (claim.allowed && !claim.holds_pilots) removing_.insert(entry);
    if (!claim.proposed || removing_.contains(entry)) {
      waiting_since_.erase(entry);
      continue;
    }
    const auto since = waiting_since_.try_emplace(entry, now).first->second;
    if (claim.allowed) queue.emplace_back(since, entry);
  }

  while (!recent_starts_.empty() && now - recent_starts_.front() >= safety.settle) recent_starts_.pop_front();
  const auto places =
      std::max<std::size_t>(static_cast<std::size_t>(holding * safety.removal_budget_percent / 100), 1);
  std::ranges::sort(queue);
  for (const auto& [since, entry] : queue) {
    if (recent_starts_.size() >= places) break;
    recent_starts_.push_back(now);
    removing_.insert(entry);
    waiting_since_.erase(entry);
  }
}

}  // namespace glidepath::safety
