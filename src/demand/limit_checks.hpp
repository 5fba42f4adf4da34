#pragma once

#include <array>

#include "config/limits.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

/// One of the operator's limits, beside what it counts.
struct LimitCheck {
  TriggeredLimit::Scope scope;
  TriggeredLimit::Counts counts;
  Count count;
  config::Limit limit;
  bool leaves_headroom = true;

  [[nodiscard]] std::string_view name() const { return TriggeredLimit{scope, counts}.name(); }

  /// Notes in `size` that it acted.
  void trigger(TriggeredLimit::Effect effect, Unit unit, RequestSize& size) const;
};

bool is_stopped_by_idle_limit(const RequestSize& size);

/// All that bear on one entry.
std::array<LimitCheck, 8> limit_checks(const SlotTotals& entry, const PoolTotals& pool,
                                       const config::GroupLimits& group,
                                       const config::FrontendLimits& frontend);

}  // namespace glidepath::demand
