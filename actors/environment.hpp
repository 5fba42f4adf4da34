#pragma once

#include <cstdint>
#include <functional>

#include "base/process/launcher.hpp"
#include "cycle/cycle.hpp"
#include "cycle/store.hpp"
#include "demand/plan.hpp"

namespace glidepath::actors {

/// All that the actors take from outside, besides the actor system's clock. It must outlive them.
struct Environment {
  process::Launcher& launcher;
  cycle::Store& store;
  /// Starting a program from a mount that hangs stalls its launcher, so credentials' commands have their own.
  process::Launcher& credential_launcher = launcher;
  std::uint64_t seed = 0;  // Also tells this run from every other.
  /// How many groups plan at once. More than there are cores would only starve `status` and delay a stop.
  /// Twice as many long queues are read at once.
  std::size_t planning_lanes = 2;
  /// How many schedds are read at once. The rest of our tasks and descriptors are kept for writes.
  std::size_t schedd_reads = 24;
  /// Runs a job that may block on the store, elsewhere and in order.
  std::function<void(std::function<void()>)> on_disk_thread = [](const std::function<void()>& job) { job(); };
  /// The same for a job that reads a credential's files or a spent_file.
  std::function<void(std::function<void()>)> on_credential_thread = [](const auto& job) { job(); };
  std::function<UnixTime()> unix_time = [] { return Now::from_system().unix_time; };
  std::function<demand::DraftPtr(const demand::PlanInput&, GroupMemory)> draft_plan = demand::draft_plan;
  std::function<void(cycle::CyclePtr)> on_cycle = [](const cycle::CyclePtr&) {};  // Must not block.
};

}  // namespace glidepath::actors
