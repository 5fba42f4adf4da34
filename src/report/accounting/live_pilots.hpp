#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_node_map.hpp>

#include "report/accounting/departures.hpp"
#include "report/accounting/usage.hpp"

namespace glidepath::accounting {

/// Our pilots in the pool, less those that have died and left their ads. Points into the pool.
class LivePilots {
 public:
  struct AtPlace {
    const config::Group* group = nullptr;  // Null if the configuration has none of that name.
    Use use{};
    HeardPilots pilots{};
  };

  /// What one job holds.
  struct Claim {
    const AtPlace* place;
    Use use;
  };

  /// Brings `departures` up to date.
  LivePilots(const Pool& pool, const config::Config& config, const RunningPilots& running,
             Departures& departures, UnixTime now);

  [[nodiscard]] const std::map<PilotPlace, AtPlace>& places() const { return places_; }

  /// Nothing unless the slot is a live pilot's. No core or GPU is given twice, or unless it is busy.
  std::optional<Claim> claim(std::string_view slot_name, const Queue& queue, const JobShape& job);

 private:
  struct Startd {
    std::uint64_t pilot = 0;
    Use unclaimed{};  // Its busy cores and GPUs that no job has been given yet.
  };

  struct HeldSlot {
    const Slot* slot;
    AtPlace* place;
    Startd* startd;
  };

  void note_startd(std::string_view name, const Slot& slot, AtPlace& place);
  void count_slot(std::string_view name, const Slot& slot, AtPlace& place, UnixTime now);

  std::map<PilotPlace, AtPlace> places_;
  boost::unordered_node_map<std::string_view, Startd> startds_;  // Those that are not overdue.
  boost::unordered_flat_map<std::string_view, HeldSlot> slots_;  // Those that a job may name.
};

}  // namespace glidepath::accounting
