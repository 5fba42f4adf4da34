#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "demand/job_kinds.hpp"
#include "demand/largest_rooms.hpp"
#include "model/pool.hpp"

namespace glidepath::demand {

/// A slot that has a core free and still takes jobs.
struct FreeSlot {
  /// Caches `slot_match`: one bit for each distinct job ad, for as many ads as there are bits.
  using Verdicts = std::bitset<64>;

  std::string_view name;
  const Ad* attributes;  // For `slot_match`. Held by the pool, and may be null.
  Room room;
  bool wanted = false;  // A waiting job has been placed in it.
  Verdicts judged{};
  Verdicts passed{};
};

/// Says whether a slot counts for a job: it is large enough, and passes `slot_match`.
class SlotMatcher {
 public:
  explicit SlotMatcher(const Expression& slot_match, UnixTime now);

  bool accepts(const JobKind& kind, FreeSlot& slot) {
    return slot.room.fits(kind.size) && (always_ || passes(kind, slot));
  }

 private:
  bool passes(const JobKind& kind, FreeSlot& slot);
  bool evaluate(const FreeSlot& slot);

  Expression expression_;
  bool always_;
  Matcher matcher_;
  std::vector<const Ad*> job_ads_;  // Those whose verdicts the slots keep.
  std::map<const Ad*, Operand> slots_;

  // The kind that was asked about last.
  const JobKind* kind_ = nullptr;
  std::size_t job_ad_ = 0;
  std::optional<Operand> job_;
};

/// The free slots of one entry, in the order of their names.
class FreeSlots {
 public:
  FreeSlots() = default;
  explicit FreeSlots(std::vector<FreeSlot> slots);

  [[nodiscard]] std::span<FreeSlot> all() { return slots_; }
  [[nodiscard]] bool may_fit(const JobSize& job) const { return largest_.may_fit(job); }
  [[nodiscard]] bool any_fits(const JobSize& job) const;

  /// Gives room to up to `most` jobs, and returns how many.
  Count take(const JobKind& kind, Count most, SlotMatcher& matcher);

 private:
  void find_largest();

  std::vector<FreeSlot> slots_;
  LargestRooms largest_;
  bool have_shrunk_ = false;  // Since `largest_` was found.
};

/// The free slots of one group's pilots, by the entry's name.
std::map<std::string_view, FreeSlots> free_slots(const Pool& pool, const std::string& client, UnixTime now);

}  // namespace glidepath::demand
