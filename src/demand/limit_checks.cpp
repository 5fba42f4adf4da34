#include "demand/limit_checks.hpp"

#include <limits>

namespace glidepath::demand {

void LimitCheck::trigger(TriggeredLimit::Effect effect, std::string_view unit, RequestSize& size) const {
  const bool curb = effect == TriggeredLimit::Effect::curb;
  const auto reported = curb ? curb_name : name();
  const auto threshold = curb ? limit.curb : limit.max;
  size.limits_triggered.push_back({std::string(reported), count, threshold, counts, effect});
  size.steps.push_back(
      {curb ? "halved by" : "stopped by", reported, "{} {}, and it acts at {}", {count, unit, threshold}});
}

bool is_stopped_by_idle_limit(const RequestSize& size) {
  return std::ranges::any_of(size.limits_triggered, [](const TriggeredLimit& limit) {
    return limit.counts == TriggeredLimit::Counts::idle && limit.effect == TriggeredLimit::Effect::stop;
  });
}

std::array<LimitCheck, 8> limit_checks(const SlotTotals& entry, const PoolTotals& pool,
                                       const config::GroupLimits& group,
                                       const config::FrontendLimits& frontend) {
  using enum TriggeredLimit::Counts;
  constexpr Count never = std::numeric_limits<Count>::max();
  return {{
      {"CurbTotalGlideinsPerEntry", total, entry.total, {group.max_running_per_entry, never}},
      {"CurbIdleGlideinsPerEntry", idle, entry.idle, group.idle_vms_per_entry, false},
      {"CurbTotalGlideinsPerGroup", total, pool.group.total, group.running_glideins_total},
      {"CurbIdleGlideinsPerGroup", idle, pool.group.idle, group.idle_vms_total},
      {"CurbTotalGlideinsPerFrontend", total, pool.frontend.total, frontend.running_glideins_total},
      {"CurbIdleGlideinsPerFrontend", idle, pool.frontend.idle, frontend.idle_vms_total},
      {"CurbTotalGlideinsGlobal", total, pool.global.total, frontend.running_glideins_total_global},
      {"CurbIdleGlideinsGlobal", idle, pool.global.idle, frontend.idle_vms_total_global},
  }};
}

}  // namespace glidepath::demand
