#include "demand/free_slots.hpp"

#include <algorithm>

namespace glidepath::demand {

bool is_alive(const Slot& slot, const Pool& pool, UnixTime now) {
  // The collector's clock stamps each ad, so ours is believed only while it is near the latest stamp.
  constexpr UnixTime longest_lull = 5 * 60;
  const bool clocks_agree = now >= pool.last_heard_at && now <= pool.last_heard_at + longest_lull;
  if (!slot.detail || !slot.detail->heard_at) return true;
  return (clocks_agree ? now : pool.last_heard_at) - *slot.detail->heard_at <= longest_silence;
}

std::map<std::string_view, FreeSlots> free_slots(const Pool& pool, const std::string& client, UnixTime now) {
  static const SlotDetail nothing;
  std::map<std::string_view, std::vector<FreeSlot>> by_entry;
  for (const auto& [name, slot] : pool.slots) {
    if (slot.use != Slot::Use::unclaimed || slot.dynamic || slot.cpus < 1 || slot.memory <= 0) continue;
    if (slot.origin == nullptr || slot.origin->client != client) continue;
    if (slot.has_retired(now) || slot.reports_failure() || !is_alive(slot, pool, now)) continue;
    const auto& detail = slot.detail ? *slot.detail : nothing;
    const Room room{.free = {slot.cpus, slot.memory, detail.gpus, detail.disk.value_or(unknown_amount)},
                    .untouched = !slot.partitionable || slot.cpus >= slot.total_cpus,
                    .divisible = slot.partitionable};
    by_entry[slot.origin->entry].push_back({name, &detail, room});
  }
  std::map<std::string_view, FreeSlots> all;
  for (auto& [entry, slots] : by_entry) all.emplace(entry, std::move(slots));
  return all;
}

/// The longest-lived come first, since they are the likeliest to accept a job.
FreeSlots::FreeSlots(std::vector<FreeSlot> slots) : slots_(std::move(slots)) {
  std::ranges::sort(slots_, {}, [](const FreeSlot& slot) {
    return std::tuple(-slot.detail->dies_at.value_or(0), pilot_of(slot.name), slot.name);
  });
  find_largest();
}

std::span<FreeSlot> FreeSlots::open() {
  while (filled_ < slots_.size() && slots_[filled_].room.free.cpus < 1) ++filled_;
  return all().subspan(filled_);
}

bool FreeSlots::any_fits(const JobSize& job) const {
  return may_fit(job) &&
         std::ranges::any_of(slots_, [&](const FreeSlot& slot) { return slot.room.fits(job); });
}

Count FreeSlots::take(const JobSize& job, Count most) {
  if (most == 0 || !may_fit(job)) return 0;
  Count placed = 0;
  for (auto& slot : open()) {
    if (slot.room.fits(job)) placed += slot.room.take(job, most - placed);
    if (placed == most) return placed;
  }
  find_largest();
  return placed;
}

void FreeSlots::find_largest() {
  largest_.clear();
  for (const auto& slot : open()) largest_.add(slot.room);
}

}  // namespace glidepath::demand
