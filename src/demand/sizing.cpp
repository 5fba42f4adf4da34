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

Count idle_pilots(Count unserved, Count unserved_old, std::span<const Gauge> gauges,
                  const config::GroupLimits& limits, std::vector<Restraint>& restraints) {
  for (const auto& gauge : gauges) {
    if (gauge.count >= gauge.limit.max) restraints.push_back({gauge.name, gauge.count, gauge.limit.max});
  }
  if (!restraints.empty() || unserved == 0) return 0;

  Count room = unserved;
  for (const auto& gauge : gauges) {
    if (gauge.leaves_headroom) room = std::min(room, gauge.limit.max - gauge.count);
  }
  Count wanted = to_count(static_cast<double>(room) / limits.ramp_up_attenuation);
  wanted += std::min(unserved_old / 3, limits.reserve_idle_per_entry);
  wanted = std::min(wanted, limits.max_idle_per_entry);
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
  const Count demand = std::max(need.pilots_for_idle_jobs, group.min_running_per_entry);
  const Count unserved = std::max<Count>(demand - need.slots.idle, 0);
  const Count unserved_old = std::max<Count>(need.pilots_for_old_jobs - need.slots.idle, 0);

  Size size;
  size.idle = idle_pilots(unserved, unserved_old, gauges, group, size.restraints);
  size.max =
      demand > 0
          ? to_count(static_cast<double>(unserved + need.pilots_running_jobs) * group.relative_to_queue + 1)
          : need.pilots_running_jobs;
  return size;
}

}  // namespace glidepath::demand
