#pragma once

#include <cstdint>
#include <functional>

#include "condor/launcher.hpp"
#include "demand/plan.hpp"
#include "service/cycle.hpp"
#include "service/store.hpp"

namespace glidepath::actors {

/// All that the actors take from outside, besides the actor system's clock. It must outlive them.
struct World {
  condor::Launcher& launcher;
  service::Store& store;
  std::uint64_t seed = 0;
  /// How many groups plan at once. More than there are cores would only starve `status` and delay a stop.
  std::size_t planning_lanes = 2;
  std::function<UnixTime()> unix_time = [] { return Now::from_system().unix_time; };
  std::function<demand::GroupPlan(const demand::Brief&, demand::GroupMemory)> plan = demand::plan_group;
  std::function<void(service::CyclePtr)> on_cycle = [](const service::CyclePtr&) {};  // Must not block.
};

}  // namespace glidepath::actors
