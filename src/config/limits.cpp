#include "config/limits.hpp"

#include <optional>
#include <utility>

#include "config/reader.hpp"

namespace glidepath {

std::string_view to_string(Removal removal) {
  switch (removal) {
    case Removal::no: return "NO";
    case Removal::wait: return "WAIT";
    case Removal::idle: return "IDLE";
    case Removal::all: return "ALL";
  }
  std::unreachable();
}

}  // namespace glidepath

namespace glidepath::config {
namespace {

void read_limit(Section& parent, const std::string& key, Limit& limit) {
  auto section = parent[key].section();
  section["max"].read(limit.max);
  section["curb"].read(limit.curb);
  if (section["curb"] && limit.curb > limit.max) section["curb"].warn("above max, so it has no effect");
}

void read_attenuation(Section& section, double& attenuation) {
  const auto field = section["ramp_up_attenuation"];
  field.read(attenuation);
  if (attenuation < 0.001) field.error("divides the request, so it must be at least 0.001");
}

}  // namespace

FrontendLimits read_frontend_limits(Section& top) {
  FrontendLimits limits;
  read_limit(top, "running_glideins_total", limits.running_glideins_total);
  read_limit(top, "idle_vms_total", limits.idle_vms_total);
  read_limit(top, "running_glideins_total_global", limits.running_glideins_total_global);
  read_limit(top, "idle_vms_total_global", limits.idle_vms_total_global);
  read_attenuation(top, limits.ramp_up_attenuation);
  top["ignore_down_entries"].read(limits.ignore_down_entries);
  return limits;
}

GroupLimits read_group_limits(Section& group, const FrontendLimits& frontend) {
  GroupLimits limits{.ignore_down_entries = frontend.ignore_down_entries};
  auto running = group["running_glideins_per_entry"].section();
  running["max"].read(limits.max_running_per_entry);
  running["min"].read(limits.min_running_per_entry);
  running["relative_to_queue"].read(limits.relative_to_queue);
  auto idle = group["idle_glideins_per_entry"].section();
  idle["max"].read(limits.max_idle_per_entry);
  idle["reserve"].read(limits.reserve_idle_per_entry);
  read_limit(group, "idle_vms_per_entry", limits.idle_vms_per_entry);
  read_limit(group, "running_glideins_total", limits.running_glideins_total);
  read_limit(group, "idle_vms_total", limits.idle_vms_total);
  group["idle_glideins_lifetime"].section()["max"].read(limits.idle_glideins_lifetime);
  group["partitionable_glidein"].section()["min_memory"].read(limits.min_memory);
  group["ignore_down_entries"].read(limits.ignore_down_entries);

  read_attenuation(group, limits.ramp_up_attenuation);
  if (frontend.ramp_up_attenuation != FrontendLimits{}.ramp_up_attenuation) {
    if (group["ramp_up_attenuation"] && limits.ramp_up_attenuation != frontend.ramp_up_attenuation) {
      group["ramp_up_attenuation"].warn("overridden by the top level's value");
    }
    limits.ramp_up_attenuation = frontend.ramp_up_attenuation;
  }
  return limits;
}

RemovalPolicy read_removal(Section& group) {
  RemovalPolicy policy;
  auto section = group["removal"].section();
  std::optional<Removal> type = policy.type;
  section["type"].choose(type, {{"no", Removal::no},
                                {"wait", Removal::wait},
                                {"idle", Removal::idle},
                                {"all", Removal::all},
                                {"disable", std::nullopt}});
  policy.type = type.value_or(Removal::no);
  policy.disabled = !type;
  section["margin"].read(policy.margin);
  section["track_requests"].read(policy.track_requests);
  section["wait"].read(policy.wait);
  return policy;
}

}  // namespace glidepath::config
