#include "demand/sizing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

// The order of the steps and each truncation are GlideinWMS's, so that the two can be compared.
namespace glidepath::demand {
namespace {

struct Gauge {
  const char* name;
  Count count;
  config::Limit limit;
  bool leaves_headroom = true;
};

constexpr Count never = std::numeric_limits<Count>::max();

Count to_count(double value) { return static_cast<Count>(std::min(value, 2e9)); }

Count idle_pilots(std::span<const Gauge> gauges, const config::GroupLimits& limits, Working& steps,
                  std::vector<Restraint>& restraints) {
  for (const auto& gauge : gauges) {
    if (gauge.count >= gauge.limit.max) restraints.push_back({gauge.name, gauge.count, gauge.limit.max});
  }
  if (!restraints.empty() || steps.unserved == 0) return 0;

  steps.room = steps.unserved;
  for (const auto& gauge : gauges) {
    if (!gauge.leaves_headroom || gauge.limit.max - gauge.count >= steps.room) continue;
    steps.room = gauge.limit.max - gauge.count;
    steps.tightest = gauge.name;
  }
  steps.ramped = to_count(static_cast<double>(steps.room) / limits.ramp_up_attenuation);
  steps.reserve = std::min(steps.unserved_old / 3, limits.reserve_idle_per_entry);
  steps.capped = std::min(steps.ramped + steps.reserve, limits.max_idle_per_entry);
  Count wanted = steps.capped;
  for (const auto& gauge : gauges) {
    if (gauge.count < gauge.limit.curb) continue;
    wanted /= 2;
    restraints.push_back({std::string("Curb") + gauge.name, gauge.count, gauge.limit.curb});
  }
  return std::min(std::max<Count>(wanted, 1), limits.max_idle_per_entry);
}

}  // namespace

Size size_request(const Need& need, const PoolTotals& pool, const config::GroupLimits& group,
                  const config::FrontendLimits& frontend) {
  const std::array gauges{
      Gauge{"TotalGlideinsPerEntry", need.slots.total, {group.max_running_per_entry, never}},
      Gauge{"IdleGlideinsPerEntry", need.slots.idle, group.idle_vms_per_entry, false},
      Gauge{"TotalGlideinsPerGroup", pool.group.total, group.running_glideins_total},
      Gauge{"IdleGlideinsPerGroup", pool.group.idle, group.idle_vms_total},
      Gauge{"TotalGlideinsPerFrontend", pool.frontend.total, frontend.running_glideins_total},
      Gauge{"IdleGlideinsPerFrontend", pool.frontend.idle, frontend.idle_vms_total},
      Gauge{"TotalGlideinsGlobal", pool.global.total, frontend.running_glideins_total_global},
      Gauge{"IdleGlideinsGlobal", pool.global.idle, frontend.idle_vms_total_global},
  };
  Size size;
  auto& steps = size.working;
  steps.demand = std::max(need.pilots_for_idle_jobs, group.min_running_per_entry);
  steps.unserved = std::max<Count>(steps.demand - need.slots.idle, 0);
  steps.unserved_old = std::max<Count>(need.pilots_for_old_jobs - need.slots.idle, 0);
  size.idle = idle_pilots(gauges, group, steps, size.restraints);
  size.max =
      steps.demand > 0
          ? to_count(
                static_cast<double>(steps.unserved + need.pilots_running_jobs) * group.relative_to_queue + 1)
          : need.pilots_running_jobs;
  return size;
}

}  // namespace glidepath::demand
