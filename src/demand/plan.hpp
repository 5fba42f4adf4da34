#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "demand/matching.hpp"
#include "demand/removal.hpp"
#include "demand/sizing.hpp"
#include "model/operator_orders.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

struct PlanInput {
  const config::Config& config;
  const config::Group& group;
  const Snapshot& snapshot;
  const Orders& orders;
  UnixTime now;
  MatchCache* cache = nullptr;
  bool adds_history = true;  // False for a cycle that a reload brought forward (rule R4).
};

/// What one group asks of each entry. Depends on its arguments alone.
///
/// Short of a full view it follows rule R3: blind, it asks for nothing new and holds the last
/// maximum; half-blind, it grows for the jobs it sees and its maximum does not fall.
GroupPlan plan_group(const PlanInput& input, GroupMemory memory);

/// Its expressions see one time throughout a cycle, and the same again when the cycle is replayed.
config::Group with_clock_stopped(config::Group group, UnixTime now);

/// Rule R3 for a group that could not plan at all: the last plan, asking for nothing new.
GroupPlan held(const GroupPlan& last);

}  // namespace glidepath::demand
