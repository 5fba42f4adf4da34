#pragma once

#include "demand/draft.hpp"

/// What holds under any policy, and goes before what it asks for: downtimes, drains and rule R3.
namespace glidepath::demand {

const ClientStatus& client_status_at(const PlanInput& input, const EntryId& id);

/// The strongest drain that covers the entry.
const Drain* drain_of(const PlanInput& input, const Entry& entry);

/// Without a record of our own, the request that the Factory still holds is the last good one.
Count last_max(const PlanInput& input, const EntryId& id, const GroupMemory& memory);

/// Rule R3.
void hold_while_blind(EntryPlan& plan, Count max);

/// Moves the policy's answer into the plan, and overrides it.
void apply_sizing(Draft& draft);

}  // namespace glidepath::demand
