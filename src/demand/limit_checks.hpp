#pragma once

#include <array>
#include <span>

#include "config/limits.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

/// One configured limit, with the present count of slots or pilots that it is compared with.
struct LimitCheck {
  TriggeredLimit::Scope scope;
  TriggeredLimit::Counts counts;
  Count count;
  config::Limit limit;
  bool leaves_headroom = true;  // The room left under it also caps a `classic` request.
  Unit unit = Unit::slots;

  [[nodiscard]] std::string_view name() const { return TriggeredLimit{scope, counts}.name(); }

  /// Notes in `size` that it acted.
  void trigger(TriggeredLimit::Effect effect, RequestSize& size) const;
};

bool is_stopped_by_idle_limit(const RequestSize& size);

/// The limits that apply to one entry's request. The counts are in the unit of the group's policy.
std::array<LimitCheck, 8> limit_checks(const SlotTotals& entry, const PoolTotals& pool,
                                       const config::Group& group, const config::FrontendLimits& frontend);

inline auto of_one_entry(std::span<const LimitCheck, 8> checks) { return checks.first<2>(); }
inline auto over_all_entries(std::span<const LimitCheck, 8> checks) { return checks.subspan<2>(); }

}  // namespace glidepath::demand
