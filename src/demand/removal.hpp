#pragma once

#include "config/limits.hpp"
#include "demand/slot_counts.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

/// After one more cycle. In one that adds no history (rule R4), a streak can end but not grow.
IdleStreaks after_cycle(const IdleStreaks& streaks, Count idle_jobs, const SlotTotals& slots,
                        bool adds_history);

Proposal propose_removal(const IdleStreaks& history, const config::RemovalPolicy& policy);

}  // namespace glidepath::demand
