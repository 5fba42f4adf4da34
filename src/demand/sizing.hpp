#pragma once

#include "config/limits.hpp"
#include "demand/slot_counts.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

struct Demand {
  Count pilots_for_idle_jobs;
  Count pilots_for_old_jobs;
  Count pilots_running_jobs;
  SlotTotals slots;
};

/// How many pilots to keep queued at one entry, and how many to allow in all.
RequestSize size_request(const Demand& demand, const PoolTotals& pool, const config::Group& group,
                         const config::FrontendLimits& frontend);

}  // namespace glidepath::demand
