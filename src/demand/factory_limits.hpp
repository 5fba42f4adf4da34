#pragma once

#include <optional>

#include "model/plan.hpp"

namespace glidepath::demand {

/// A queue that is at its limit, ours or the Factory's, is refilled as its pilots start. So that limit bounds
/// a rate, and this many times as much is planned.
constexpr Count most_planned_per_queued = 10;

/// What the limits in an entry's ad leave to one group, beside the pilots of others.
struct FactoryLimits {
  PilotCounts ours;
  double in_all;  // Each is `unknown_amount` if the ad states none.
  double queued;

  /// Whether the Factory will queue no more for now.
  [[nodiscard]] bool are_reached() const {
    return static_cast<double>(ours.idle + ours.running) >= in_all ||
           static_cast<double>(ours.idle) >= queued;
  }

  /// For more than the `present` pilots, however slowly they are queued. Nothing if there is no limit.
  [[nodiscard]] std::optional<Count> room_beside(Count present) const;

  /// The same, for no more than are worth planning now.
  [[nodiscard]] std::optional<Count> room_to_plan(Count present) const;
};

FactoryLimits factory_limits(const config::Config& config, const config::Group& group,
                             const Snapshot& snapshot, const EntryPlan& plan);

}  // namespace glidepath::demand
