#pragma once

#include <optional>
#include <span>

#include "demand/cause_tally.hpp"
#include "demand/job_kinds.hpp"
#include "demand/limit_checks.hpp"
#include "model/job_outlook.hpp"

/// What both policies need to fill in a JobOutlook.
namespace glidepath::demand {

/// How many of some like jobs need no new pilot.
struct Placed {
  Count in_free_slots = 0;
  Count after_running_jobs = 0;
};

/// Returns its place among the outlook's.
std::uint32_t add_chances(JobOutlook& outlook, JobChances chances);

/// Takes the jobs that it adds off `placed`.
void add_lots(JobOutlook& outlook, const JobKind::Part& part, std::uint32_t chances, const Resources& request,
              Placed& placed);

/// The jobs that reach no policy, since they match no entry or cannot be read.
void add_unmatched(JobOutlook& outlook, const Matching& matching);

/// Under the limits that count all slots or pilots, and not only idle ones.
Headroom headroom_under(std::span<const LimitCheck> checks);

/// The same for one entry. `lost` pilots are not in the pool.
Headroom headroom_at_entry(std::span<const LimitCheck> checks, const config::GroupLimits& limits,
                           Count lost = 0);

/// Tallies the entries where a request is more than `pilots` has for them, and returns the others.
EntrySet tally_too_large(CauseTally& tally, const Resources& request, std::span<const Resources> pilots,
                         EntrySet entries);

/// One for each request that is too large.
std::vector<Hindrance> refusals_by_size(const Resources& request, const Resources& pilot);

}  // namespace glidepath::demand
