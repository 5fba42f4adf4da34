#pragma once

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
  std::string_view name;
  const SlotDetail* detail;  // Held by the pool.
  Room room;
  double free_cpus = room.free.cpus;  // Before any job was placed.
  std::size_t number = 0;             // With the SlotJudge.
  Count cycles_passed_over = 0;
  bool fits_a_long_wait = false;  // It accepts a job that has waited ten minutes, and was counted on for it.
};

/// The free slots of one entry.
class FreeSlots {
 public:
  FreeSlots() = default;
  explicit FreeSlots(std::vector<FreeSlot> slots);

  [[nodiscard]] std::span<FreeSlot> all() { return slots_; }

  /// Less those at the front that have been filled.
  [[nodiscard]] std::span<FreeSlot> open();

  [[nodiscard]] bool may_fit(const JobSize& job) const { return largest_.may_fit(job); }
  [[nodiscard]] bool any_fits(const JobSize& job) const;

  /// Gives room to as many as fit, up to `most`, and returns how many.
  Count take(const JobSize& job, Count most);

  /// Makes `may_fit` exact again, after slots have been filled.
  void find_largest();

 private:
  std::vector<FreeSlot> slots_;
  std::size_t filled_ = 0;
  LargestRooms largest_;
};

constexpr UnixTime longest_silence = 7 * 60;  // A pilot reports every 270 to 370 s.

/// Whether the collector has heard from it so lately that its pilot can be taken to live.
bool is_alive(const Slot& slot, const Pool& pool, UnixTime now);

/// The free slots of one group's living pilots, by the entry's name.
std::map<std::string_view, FreeSlots> free_slots(const Pool& pool, const std::string& client, UnixTime now);

}  // namespace glidepath::demand
