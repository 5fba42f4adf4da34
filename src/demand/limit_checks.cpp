#include "demand/limit_checks.hpp"

#include <limits>

namespace glidepath::demand {

void LimitCheck::trigger(TriggeredLimit::Effect effect, RequestSize& size) const {
  const bool curb = effect == TriggeredLimit::Effect::curb;

  const auto threshold = curb ? limit.curb : limit.max;
  const auto& triggered = size.limits_triggered.emplace_back(scope, counts, effect, unit, count, threshold);
  size.steps.push_back({curb ? "halved by" : "stopped by",
                        triggered.name(),
                        "{} {}, and it acts at {}",
                        {count, to_string(unit), threshold}});
}

bool is_stopped_by_idle_limit(const RequestSize& size) {
  return std::ranges::any_of(size.limits_triggered, [](const TriggeredLimit& limit) {
    return limit.counts == TriggeredLimit::Counts::idle && limit.effect == TriggeredLimit::Effect::stop;
  });
}

std::array<LimitCheck, 8> limit_checks(const SlotTotals& entry, const PoolTotals& pool,
                                       const config::Group& group, const config::FrontendLimits& frontend) {
  using enum TriggeredLimit::Counts;
  using Scope = TriggeredLimit::Scope;
  constexpr Count never = std::numeric_limits<Count>::max();
  std::array<LimitCheck, 8> checks{{
      {Scope::entry, total, entry.total, {group.limits.max_running_per_entry, never}},
      {Scope::entry, idle, entry.idle, group.limits.idle_vms_per_entry, false},
      {Scope::group, total, pool.group.total, group.limits.running_glideins_total},
      {Scope::group, idle, pool.group.idle, group.limits.idle_vms_total},
      {Scope::frontend, total, pool.frontend.total, frontend.running_glideins_total},
      {Scope::frontend, idle, pool.frontend.idle, frontend.idle_vms_total},
      {Scope::global, total, pool.global.total, frontend.running_glideins_total_global},
      {Scope::global, idle, pool.global.idle, frontend.idle_vms_total_global},
  }};
  for (const auto unit = group.sizing.traits().unit; auto& check : checks) check.unit = unit;
  return checks;
}

}  // namespace glidepath::demand
