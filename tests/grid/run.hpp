#pragma once

#include "grid/tally.hpp"
#include "grid/world.hpp"

namespace glidepath::testing::grid {

/// Lets the product's planner and gate supply `world` from a cold start, with a cycle each minute.
Tally run(const World& world, const std::string& policy, Count minutes);

}  // namespace glidepath::testing::grid
