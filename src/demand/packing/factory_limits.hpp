#pragma once

#include <optional>

#include "demand/plan.hpp"

namespace glidepath::demand::packing {

/// A queue that is at its limit, ours or the Factory's, is refilled as its pilots start. So that limit bounds
/// a rate, and this many times as much is planned.
constexpr Count most_planned_per_queued = 10;

/// How many of the group's pilots, queued and running, the limits in the entry's ad leave room for. Nothing
/// if it states none.
std::optional<Count> most_at_factory(const PlanInput& input, const EntryPlan& plan);

}  // namespace glidepath::demand::packing
