#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "base/count.hpp"

namespace glidepath::demand {

/// Divides `room` so that small claims are met in full, and large ones get the same. Among equal claims, the
/// earlier get what is left over.
inline std::vector<Count> fair_shares(std::span<const Count> claims, Count room) {
  std::vector<std::size_t> order(claims.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return claims[i]; });
  std::vector<Count> shares(claims.size());
  room = std::max<Count>(room, 0);
  for (auto left = std::ssize(claims); const auto i : order) {
    shares[i] = std::min(claims[i], room / left + (room % left > 0 ? 1 : 0));
    room -= shares[i];
    --left;
  }
  return shares;
}

}  // namespace glidepath::demand
