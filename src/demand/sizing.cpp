#include "demand/sizing.hpp"

#include <algorithm>
#include <span>

#include "demand/limit_checks.hpp"

// The order of the steps and each truncation are GlideinWMS's, so that the two can be compared.
namespace glidepath::demand {
namespace {

Count to_count(double value) { return static_cast<Count>(std::min(value, 2e9)); }

Count idle_pilots(std::span<const LimitCheck> checks, const config::GroupLimits& limits, Count unserved,
                  Count unserved_old, RequestSize& size) {
  for (const auto& check : checks) {
    if (check.count >= check.limit.max) check.trigger(TriggeredLimit::Effect::stop, size);
  }
  if (!size.limits_triggered.empty() || unserved == 0) return 0;

  auto room = unserved;
  std::string_view tightest;
  for (const auto& check : checks) {
    if (!check.leaves_headroom || check.limit.max - check.count >= room) continue;
    room = check.limit.max - check.count;
    tightest = check.name();
  }
  auto& steps = size.steps;
  if (room < unserved) steps.push_back({"limited to", room, "the room left under {}", {tightest}});
  auto wanted = to_count(static_cast<double>(room) / limits.ramp_up_attenuation);
  steps.push_back({"ramped up", wanted, "divided by ramp_up_attenuation, {}", {limits.ramp_up_attenuation}});
  wanted += std::min(unserved_old / 3, limits.reserve_idle_per_entry);
  steps.push_back({"with the reserve",
                   wanted,
                   "plus a third of the {} pilots for jobs idle over ten minutes, at most {}",
                   {unserved_old, limits.reserve_idle_per_entry}});
  if (wanted > limits.max_idle_per_entry) {
    wanted = limits.max_idle_per_entry;
    steps.push_back({"limited to", wanted, "idle_glideins_per_entry.max"});
  }
  for (const auto& check : checks) {
    if (check.count < check.limit.curb) continue;
    wanted /= 2;
    check.trigger(TriggeredLimit::Effect::curb, size);
  }
  return std::min(std::max<Count>(wanted, 1), limits.max_idle_per_entry);
}

}  // namespace

RequestSize size_request(const Demand& demand, const PoolTotals& pool, const config::Group& group,
                         const config::FrontendLimits& frontend) {
  const auto& limits = group.limits;
  const auto checks = limit_checks(demand.slots, pool, group, frontend);
  RequestSize size;
  auto& steps = size.steps;
  const auto wanted = std::max(demand.pilots_for_idle_jobs, limits.min_running_per_entry);
  if (wanted > demand.pilots_for_idle_jobs)
    steps.push_back({"raised to", wanted, "running_glideins_per_entry.min"});
  const auto unserved = std::max<Count>(wanted - demand.slots.idle, 0);
  steps.push_back({"not yet served", unserved, "less {} idle slots here", {demand.slots.idle}});
  size.idle = idle_pilots(checks, limits, unserved,
                          std::max<Count>(demand.pilots_for_old_jobs - demand.slots.idle, 0), size);
  const auto running = demand.pilots_running_jobs;
  size.max =
      wanted > 0 ? to_count(static_cast<double>(unserved + running) * limits.relative_to_queue + 1) : running;

  const auto* const why =
      size.idle > 0 ? "pilots to keep queued; at least 1 while any job is unserved" : "no pilot to queue";
  steps.push_back(
      {"REQUEST idle", size.idle_within_max(), size.idle > size.max ? "no more than the maximum" : why});
  steps.push_back(
      wanted == 0 ? SizingStep{"REQUEST max", size.max, "the {} pilots that run jobs", {running}}
                  : SizingStep{"REQUEST max",
                               size.max,
                               "({} not yet served + {} pilots that run jobs) × relative_to_queue, {}, + 1",
                               {unserved, running, limits.relative_to_queue}});
  return size;
}

}  // namespace glidepath::demand
