#pragma once

#include "demand/policy.hpp"

namespace glidepath::demand {

/// One group's plan, up to the point where it depends on the other groups. Its parts point into each other.
struct Draft {
  explicit Draft(const PlanInput& from)
      : group(with_clock_stopped(from.group, from.now)),
        input{from.config,       group,        from.snapshot, from.orders, from.now, from.cache,
              from.adds_history, from.is_sent, from.explains} {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  config::Group group;
  PlanInput input;
  GroupPlan plan;
  EntrySet only_to_drain;
  std::vector<SeenEntry> seen;
  Sized sized;
};

}  // namespace glidepath::demand
