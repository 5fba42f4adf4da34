#pragma once

#include <vector>

#include "model/resources.hpp"

namespace glidepath::demand {

/// Upper bounds on the free resources of many slots, to reject a job that fits no slot without trying each.
/// They stay upper bounds as the slots fill, so they need no update then.
class LargestRooms {
 public:
  void add(const Room& room) {
    if (room.free.cpus < 1 || std::ranges::any_of(rooms_, [&](auto& kept) { return covers(kept, room); }))
      return;
    std::erase_if(rooms_, [&](const Room& kept) { return covers(room, kept); });
    if (rooms_.size() < most_kept) return rooms_.push_back(room);
    auto& last = rooms_.back();
    for (const auto amount : amounts) last.free.*amount = std::max(last.free.*amount, room.free.*amount);
    last.untouched |= room.untouched;
  }

  void clear() { rooms_.clear(); }

  [[nodiscard]] bool may_fit(JobSize job) const {
    job.by_free_cores = nullptr;  // In a larger room it asks for more, and may then not fit.
    return std::ranges::any_of(rooms_, [&](const Room& room) { return room.fits(job); });
  }

 private:
  static constexpr std::size_t most_kept = 16;

  static bool covers(const Room& large, const Room& small) {
    return large.fits({.request = small.free, .whole_slot = small.untouched});
  }

  std::vector<Room> rooms_;
};

}  // namespace glidepath::demand
