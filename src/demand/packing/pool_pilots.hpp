#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "demand/plan.hpp"
#include "model/resources.hpp"

namespace glidepath::demand::packing {

/// One node of a pilot.
struct Startd {
  std::string_view name;
  const Slot* largest;  // Of its slots. Held by the pool.
  Count slots = 1;      // That have as many cores as that one.
  bool is_alive = true;

  [[nodiscard]] double cores() const { return largest->all_cpus() * static_cast<double>(slots); }
};

/// The group's pilots from one entry that are in the pool.
struct JoinedPilots {
  std::vector<Startd> startds;
  UnixTime newest_start = 0;
  double busy_cpus = 0;
};

/// The pool, counted in pilots where GlideinWMS counts slot ads.
struct PoolPilots {
  struct Place {
    std::string_view entry;
    std::size_t startd;
  };

  std::map<std::string_view, JoinedPilots> by_entry;
  boost::unordered_flat_map<std::string_view, Place> places;  // Of the group's startds, by name.
  PoolTotals pilots;                                          // Only each `total`.

  /// Of the cores that run the group's jobs, the share whose pilots will take another job.
  double staying = 0;
};

PoolPilots count_pool_pilots(const PlanInput& input);

/// Between two looks at the pool. Zero after a gap in the cycles, since what happened during it is unknown.
Seconds time_between(UnixTime earlier, UnixTime now, const config::Config& config);

}  // namespace glidepath::demand::packing
