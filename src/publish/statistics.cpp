#include "publish/statistics.hpp"

#include <algorithm>

namespace glidepath::publish {

Ad slot_statistics(const SlotCounts& slots) {
  return {{"GlideinsTotal", slots.total},
          {"GlideinsIdle", slots.idle},
          {"GlideinsRunning", slots.running},
          {"GlideinsFailed", slots.failed},
          {"GlideinsTotalCores", static_cast<Count>(slots.total_cores)},
          {"GlideinsIdleCores", static_cast<Count>(slots.idle_cores)},
          {"GlideinsRunningCores", static_cast<Count>(slots.running_cores)}};
}

Ad request_statistics(const EntryCounts& seen, std::span<const std::string> credentials, std::size_t index) {
  const auto slots_of = [&](const std::string& credential) {
    const auto found = seen.slots.by_credential.find(credential);
    return found == seen.slots.by_credential.end() ? SlotCounts{} : found->second;
  };
  const auto is_running = [&](const std::string& credential) { return slots_of(credential).running > 0; };
  const auto own = slots_of(credentials[index]);

  // The Factory adds these up, so the running jobs are dealt out, with the remainder to the last.
  Count running = 0;
  if (own.running > 0) {
    const auto sharers = std::ranges::count_if(credentials, is_running);
    const bool is_last = std::ranges::none_of(credentials.subspan(index + 1), is_running);
    running = seen.jobs.running / sharers + (is_last ? seen.jobs.running % sharers : 0);
  }

  auto ad = slot_statistics(own);
  add_prefixed(ad, "",
               {{"IdleAll", seen.jobs.idle.jobs() + seen.jobs.idle_on_curbed_schedds},
                {"Idle", seen.jobs.idle.jobs()},
                {"OldIdle", seen.jobs.old.jobs()},
                {"Idle_3600", seen.jobs.idle_1h},
                {"VomsIdle", seen.jobs.idle_voms},
                {"Running", running},
                {"RunningHere", own.running}});
  return ad;
}

Ad configured_limits(const config::Config& config, const config::Group& group) {
  Ad ad{{"GroupMaxRunningPerEntry", group.limits.max_running_per_entry},
        {"GroupMinRunningPerEntry", group.limits.min_running_per_entry},
        {"GroupMaxIdlePerEntry", group.limits.max_idle_per_entry},
        {"GroupReserveIdlePerEntry", group.limits.reserve_idle_per_entry}};
  const auto add = [&](std::string_view level, std::string_view name, const config::Limit& limit) {
    ad.set(fmt::format("{}Max{}", level, name), limit.max);
    ad.set(fmt::format("{}Curb{}", level, name), limit.curb);
  };
  add("Frontend", "RunningTotal", config.limits.running_glideins_total);
  add("Frontend", "IdleVMsTotal", config.limits.idle_vms_total);
  add("Frontend", "RunningTotalGlobal", config.limits.running_glideins_total_global);
  add("Frontend", "IdleVMsTotalGlobal", config.limits.idle_vms_total_global);
  add("Group", "RunningTotal", group.limits.running_glideins_total);
  add("Group", "IdleVMsTotal", group.limits.idle_vms_total);
  add("Group", "IdleVMsPerEntry", group.limits.idle_vms_per_entry);
  return ad;
}

void add_prefixed(Ad& to, std::string_view prefix, const Ad& from) {
  for (const auto& [name, value] : from) to.set(std::string(prefix) + name, value);
}

}  // namespace glidepath::publish
