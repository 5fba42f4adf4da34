#pragma once

#include <optional>

#include "demand/plan.hpp"

namespace glidepath::demand::packing {

/// How many of the group's pilots, queued and running, the limits in the entry's ad leave room for. Nothing
/// if it states none.
std::optional<Count> most_at_factory(const PlanInput& input, const EntryPlan& plan);

}  // namespace glidepath::demand::packing
