#include "publish/request_split.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::publish {

std::vector<RequestShare> share_out(RequestShare whole, std::span<const Sharer> sharers,
                                    config::CredentialPolicy::Sharing sharing) {
  whole.idle = std::min(whole.idle, whole.max);
  std::vector<RequestShare> shares(sharers.size());
  std::vector<std::size_t> takers;
  for (std::size_t i = 0; i < sharers.size(); ++i) {
    if (sharers[i].takes_share) takers.push_back(i);
  }
  if (sharing == config::CredentialPolicy::Sharing::each || takers.empty()) {
    for (const auto i : takers) shares[i] = whole;
    return shares;
  }

  const auto parts = std::ssize(takers);
  for (Count before = 0; const auto i : takers) {
    shares[i] = {.idle = whole.idle / parts,
                 .max = whole.max * (before + 1) / parts - whole.max * before / parts};
    ++before;
  }
  // The odd ones go where there is most room, since a Factory submits nothing for a credential at its
  // maximum.
  std::ranges::stable_sort(takers, {}, [&](std::size_t i) { return sharers[i].slots - shares[i].max; });
  for (auto odd = whole.idle % parts; const auto i : takers) {
    if (odd == 0 || shares[i].idle == shares[i].max) continue;
    ++shares[i].idle;
    --odd;
  }
  return shares;
}

std::vector<RequestShare> share_out_capped(RequestShare whole, std::span<const Sharer> sharers,
                                           Count present) {
  constexpr auto split = config::CredentialPolicy::Sharing::split;
  Count in_pool = 0;
  for (const auto& each : sharers) in_pool += each.pilots;
  const auto rest = whole.max - std::max(present, in_pool);
  if (rest <= 0) return share_out({.max = whole.max}, sharers, split);

  auto shares = share_out({.max = rest}, sharers, split);
  auto parts = std::ranges::count_if(shares, [](const RequestShare& share) { return share.max > 0; });
  for (auto idle = std::min(whole.idle, whole.max);
       auto&& [share, sharer] : std::views::zip(shares, sharers)) {
    if (share.max > 0) share.idle = std::min(idle / parts--, share.max + sharer.pilots);
    idle -= share.idle;
    share.max += sharer.pilots;
  }
  return shares;
}

}  // namespace glidepath::publish
