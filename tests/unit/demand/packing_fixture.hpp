#pragma once

#include <ranges>

#include "demand/reconcile.hpp"
#include "support/pool_fixture.hpp"

namespace glidepath::testing {

inline const std::string eight_cores = "GLIDEIN_CPUS = 8; GLIDEIN_MaxMemMBs = 20000;";
inline const std::string small_job = "RequestCpus = 1; RequestMemory = 2000;";
inline const std::string waited_long = "EnteredCurrentStatus = 0; ServerTime = 900;";

inline std::string part_used(int cpus, int memory) {
  return fmt::format("PartitionableSlot = true; TotalSlots = 2; TotalSlotCpus = 8; Cpus = {}; Memory = {};",
                     cpus, memory);
}

/// Of all groups together, each starting from what its `earlier` plan has learnt.
inline std::vector<GroupPlanPtr> plans_of(const config::Config& config, const Snapshot& snapshot,
                                          UnixTime now, const std::vector<GroupPlanPtr>& earlier = {}) {
  const Orders none;
  std::vector<demand::DraftPtr> drafts;
  drafts.reserve(config.groups.size());
  for (const auto& group : config.groups) {
    drafts.push_back(demand::draft_plan({config, group, snapshot, none, now},
                                        earlier.empty() ? GroupMemory{} : earlier[drafts.size()]->memory));
  }
  return demand::reconcile(config, demand::finish_plans(std::move(drafts)));
}

/// One packing group, cycle after cycle.
struct Packing {
  config::ConfigPtr config;
  PoolFixture pool;
  GroupPlan plan;
  UnixTime now = 1'000'000;

  explicit Packing(const std::string& group = "", const std::string& top = "policy: packing")
      : config(config_with(fmt::format("{}\ngroups: {{main: {{{}}}}}", top, group))) {}

  /// Returns the maximum at each entry after so many more minutes.
  std::vector<Count> run(int cycles = 1, bool partial = false) {
    auto snapshot = pool.snapshot(*config);
    if (partial) snapshot.queues["s2"] = nullptr;
    for (; cycles > 0; --cycles)
      plan = demand::plan_group({*config, config->groups.front(), snapshot, {}, now += 60}, plan.memory);
    std::vector<Count> maximums;
    maximums.reserve(plan.entries.size());
    for (const auto& each : plan.entries) maximums.push_back(each.size.max);
    return maximums;
  }

  /// The pilots asked for at each entry, beyond those in the pool.
  std::vector<Count> growth(int cycles = 1) {
    run(cycles);
    return std::ranges::to<std::vector>(
        plan.entries | std::views::transform([](const auto& each) { return each.size.growth; }));
  }

  [[nodiscard]] bool warns_of(Warning::Kind kind) const {
    return std::ranges::contains(plan.warnings, kind, &Warning::kind);
  }
  [[nodiscard]] const EntryPlan& entry(std::size_t i = 0) const { return plan.entries.at(i); }
};

using Maximums = std::vector<Count>;

}  // namespace glidepath::testing
