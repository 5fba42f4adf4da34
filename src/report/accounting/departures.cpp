#include "report/accounting/departures.hpp"

#include <algorithm>
#include <ranges>

#include "demand/free_slots.hpp"

namespace glidepath::accounting {

void Departures::follow(std::map<PilotPlace, HeardPilots> present, UnixTime now) {
  // A Factory may take ten minutes to see a pilot end, and the fall is then remembered for a while.
  constexpr UnixTime remembered_for = 10 * 60 + demand::longest_silence;
  for (const auto& [where, before] : present_) {
    const auto still = present.find(where);
    const auto gone = std::ranges::count_if(before, [&](const auto& pilot) {
      return still == present.end() || !still->second.contains(pilot.first);
    });
    if (gone > 0) left_[where][now] += gone;
  }
  present_ = std::move(present);
  for (auto& times : left_ | std::views::values)
    std::erase_if(times, [&](const auto& each) { return std::abs(now - each.first) > remembered_for; });
  std::erase_if(left_, [](const auto& each) { return each.second.empty(); });
}

Count Departures::from(const PilotPlace& where) const {
  const auto found = left_.find(where);
  return found == left_.end()
             ? 0
             : std::ranges::fold_left(found->second | std::views::values, Count{0}, std::plus{});
}

}  // namespace glidepath::accounting
