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
  bool is_sent = true;       // False on a follower, which learns from the leader's requests.
  bool explains =
      false;  // The snapshot has one job, and the outlook is to give each entry's `refusals` of it.
};

struct Draft;
using DraftPtr = std::shared_ptr<Draft>;

/// The first and larger step, which groups take side by side. It depends on its arguments alone, and what
/// `input` refers to must outlive the draft.
///
/// While sources fail it follows rule R3. A blind group asks for nothing new and holds its last maximum. With
/// a partial view, it asks for the jobs that it sees, and its maximum does not fall.
DraftPtr draft_plan(const PlanInput& input, GroupMemory memory);

/// The second step, for all groups in their order: what each asks of each entry. It uses the drafts up, and
/// gives null for a null one.
std::vector<GroupPlanPtr> finish_plans(std::vector<DraftPtr> drafts);

/// Both steps, as if there were no other group.
GroupPlan plan_group(const PlanInput& input, GroupMemory memory);

/// Makes `time()` in the group's expressions give `now`, throughout a cycle and again when that is replayed.
config::Group with_clock_stopped(config::Group group, UnixTime now);

/// Rule R3 for a group that could not plan at all: the last plan, asking for nothing new.
GroupPlan held(const GroupPlan& last);

}  // namespace glidepath::demand
