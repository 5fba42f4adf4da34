#include "demand/packing/slot_filler.hpp"

#include <cmath>

namespace glidepath::demand::packing {
namespace {

/// Where the entry's ad rules it out, or once the further tries are used up, a kind gives up on an entry
/// after so many slots in a row refuse it. So the work never grows with jobs times slots, and a slot that is
/// missed costs at most a pilot too many.
constexpr Count tries_of_its_own = 8;

}  // namespace

Count SlotFiller::place(Need& need, double Need::* jobs) {
  Count placed = 0;
  const auto& matching = *need.kind->entries;
  for (auto i = matching.find_first(); i != EntrySet::npos && need.*jobs > 0; i = matching.find_next(i)) {
    // Jobs to come must not keep a later tier's pilots in work.
    if (jobs == &Need::expected && entries_[i].rank > first_rank_) continue;
    if (entries_[i].free_slots->may_fit(need.size) && !entries_[i].after.refusals.contains(need.kind->id))
      placed += place_at(i, need, jobs);
  }
  return placed;
}

Count SlotFiller::place_at(std::size_t entry, Need& need, double Need::* jobs) {
  auto& supply = entries_[entry];
  const bool are_waiting = jobs == &Need::waiting;
  const bool has_waited_long = are_waiting && need.counts.idle_10m > 0;
  const bool is_hopeful = std::ranges::binary_search(*need.prospects, entry, {}, &Prospect::entry);
  Count refused = 0;
  std::set<std::string_view> pilots;
  std::set<std::string_view> long_passed_over;
  Count all_placed = 0;
  for (auto& slot : supply.free_slots->open()) {
    if (need.*jobs <= 0) break;
    if (!slot.room.fits(need.size)) continue;
    const auto answer = judge_.judge(*need.kind, slot);
    slot.fits_a_long_wait |= has_waited_long && answer != Answer::no;
    if (slot.fits_a_long_wait && answer != Answer::no &&
        slot.cycles_passed_over >= 2 * cycles_to_discount_a_slot)
      long_passed_over.insert(pilot_of(slot.name));
    // Doubt stops no growth for a job that waits, but a forecast is not worth more pilots.
    const bool counts = answer == Answer::yes || (answer == Answer::unknown && !are_waiting);
    if (!counts && ++refused >= tries_of_its_own && (!is_hopeful || --further_tries_ < 0)) break;
    if (!counts) continue;
    refused = 0;
    if (are_waiting) pilots.insert(pilot_of(slot.name));
    if (slot.fits_a_long_wait && slot.cycles_passed_over >= cycles_to_discount_a_slot) continue;
    const auto placed = slot.room.take(need.size, static_cast<Count>(std::ceil(need.*jobs)));
    need.*jobs = std::max(need.*jobs - static_cast<double>(placed), 0.0);
    all_placed += placed;
  }
  supply.jobs_in_free_slots += all_placed;
  if (all_placed > 0 && need.*jobs > 0) supply.free_slots->find_largest();
  if (!pilots.empty()) need.idle_pilots[entry] = std::ssize(pilots);
  if (has_waited_long && std::ssize(long_passed_over) >= several_pilots) refusals_.note(need, entry);
  return all_placed;
}

}  // namespace glidepath::demand::packing
