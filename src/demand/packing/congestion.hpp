#pragma once

#include "demand/packing/entry_supply.hpp"

/// A site does not say when it is full. Its queue shows it, by leaving pilots in it that jobs wait for.
namespace glidepath::demand::packing {

/// Whether a job may pass on from one tier or group to another. Otherwise nothing here has a use.
inline bool jobs_may_pass_on(const config::Config& config) {
  return config.groups.size() > 1 || !config.tiers.empty();
}

/// How long an entry has to deliver. It is known to be full before any job has waited an `after`.
Seconds time_to_deliver(const config::Config& config);

/// Adds one cycle's look at the pool. The caller sets `wanted`, once the pilots are planned.
Congestion congestion_of(const PlanInput& input, const EntrySupply& entry, const JoinedPilots& joined);

/// The new pilots that can be expected soon enough to spare a job a later tier or group.
Count pilots_to_count_on(const Congestion& congestion, Count pilots_in_pool);

/// The pilots to ask of a full entry: more than it replaces, so that it shows when it has room again.
inline Count pressure_on(const EntrySupply& entry) {
  return std::max(several_pilots, (entry.pilots_in_pool + 3) / 4);
}

/// Within its time to deliver.
Count pilots_that_joined_lately(const PlanInput& input, const JoinedPilots& joined, Count startds_of_a_pilot);

}  // namespace glidepath::demand::packing
