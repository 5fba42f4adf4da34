#pragma once

#include <vector>

#include "cycle/cycle.hpp"
#include "demand/plan.hpp"

/// The pure steps of a cycle. The service, `replay`, `compare` and the tests all go through them.
namespace glidepath::cycle {

demand::PlanInput plan_input(const CycleInput& input, const config::Group& group,
                             demand::MatchCache* cache = nullptr);

/// Both steps of planning, for all groups. One that has no memory gets an empty plan. `caches` may be empty.
std::vector<GroupPlanPtr> plan_all(const CycleInput& input, std::vector<std::optional<GroupMemory>> memories,
                                   std::span<demand::MatchCache> caches = {});

/// Puts the plans, one for each group, to the gate, and says which requests are withheld.
Decisions decide(const CycleInput& input, std::vector<GroupPlanPtr> plans, safety::Gate& gate, Instant now);

/// What the group's next plan starts from. An entry that has gone is forgotten, so that it starts afresh if
/// it comes back: nobody watched its jobs meanwhile. One whose Factory is only failing is kept.
/// While the group cannot see everything, the figures that rules R3 and R7 hold to are kept too.
GroupMemory memory_after(const GroupPlan& plan, const config::Group& group, const Snapshot& snapshot);

}  // namespace glidepath::cycle
