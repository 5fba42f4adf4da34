#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "demand/plan.hpp"
#include "model/resources.hpp"

namespace glidepath::demand::packing {

/// The group's pilots from one entry that are in the pool. Each node of a pilot counts as one.
struct JoinedPilots {
  Count nodes = 0;
  double cpus = 0;
  Resources largest_slot;  // The most of each that any has. Memory and disk are 0 if none says.
  bool divisible = false;
  UnixTime newest_start = 0;
};

/// The pool, counted in pilots where GlideinWMS counts slot ads.
struct PoolPilots {
  std::map<std::string_view, JoinedPilots> by_entry;
  boost::unordered_flat_map<std::string_view, std::string_view> entry_of_pilot;  // The group's.
  PoolTotals pilots;                                                             // Only each `total`.

  /// Of the cores that run the group's jobs, the share whose pilots will take another job.
  double staying = 0;
};

PoolPilots count_pool_pilots(const PlanInput& input);

}  // namespace glidepath::demand::packing
