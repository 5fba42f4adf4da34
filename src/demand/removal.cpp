#include "demand/removal.hpp"

namespace glidepath::demand {
namespace {

Removal automatic_level(const IdleStreaks& history) {
  if (history.no_idle_jobs <= 5) return Removal::no;
  if (history.no_slots > 10) return Removal::all;
  if (history.no_slot_in_use > 10) return Removal::idle;
  return Removal::wait;
}

}  // namespace

IdleStreaks after_cycle(const IdleStreaks& streaks, Count idle_jobs, const SlotTotals& slots,
                        bool adds_history) {
  const auto streak = [&](Count before, bool holds) { return holds ? before + (adds_history ? 1 : 0) : 0; };
  return {.no_idle_jobs = streak(streaks.no_idle_jobs, idle_jobs == 0),
          .no_slot_in_use = streak(streaks.no_slot_in_use, slots.idle >= slots.total),
          .no_slots = streak(streaks.no_slots, slots.total == 0)};
}

Proposal propose_removal(const IdleStreaks& history, const config::RemovalPolicy& policy) {
  if (policy.disabled) return {.why = "removal.type is disable"};
  const auto automatic = automatic_level(history);
  const auto configured =
      policy.track_requests || history.no_idle_jobs > policy.wait ? policy.type : Removal::no;
  const std::array streaks{history.no_idle_jobs, history.no_slot_in_use, history.no_slots};
  if (automatic > configured) {
    return {.level = automatic,
            .why = "automatic; cycles in a row with no idle job: {}, no slot in use: {}, no slot: {}",
            .figures = streaks};
  }
  return {
      .level = configured,
      .margin = policy.track_requests ? policy.margin : 0,
      .cause = Proposal::Cause::configured,
      .why =
          "by the group's `removal`; cycles in a row with no idle job: {}, no slot in use: {}, no slot: {}",
      .figures = streaks};
}

}  // namespace glidepath::demand
