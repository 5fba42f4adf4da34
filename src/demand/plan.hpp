#pragma once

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
  bool is_sent = true;       // False on a standby that is asleep.
  bool explains =
      false;  // The snapshot has one job, and the outlook is to give each entry's `refusals` of it.
};

/// What one group asks of each entry. Depends on its arguments alone.
///
/// While sources fail it follows rule R3. A blind group asks for nothing new and holds its last maximum. With
/// a partial view, it asks for the jobs that it sees, and its maximum does not fall.
GroupPlan plan_group(const PlanInput& input, GroupMemory memory);

/// Makes `time()` in the group's expressions give `now`, throughout a cycle and again when that is replayed.
config::Group with_clock_stopped(config::Group group, UnixTime now);

/// Rule R3 for a group that could not plan at all: the last plan, asking for nothing new.
GroupPlan held(const GroupPlan& last);

}  // namespace glidepath::demand
