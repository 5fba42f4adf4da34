#pragma once

#include <span>
#include <vector>

#include "config/config.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

inline bool shares_limits(const config::Group& group) { return group.sizing.traits().shares_limits; }
inline bool shares_jobs(const config::Group& group) { return group.sizing.traits().follows_tiers; }

/// Groups plan at the same time, each as if it had all the room under the limits that they share. This cuts
/// their requests back until the sum fits.
std::vector<GroupPlanPtr> reconcile(const config::Config& config, std::vector<GroupPlanPtr> plans);

/// One for each pair of groups that take the same jobs, where one of them asks whatever the other does.
Warnings warnings_of_shared_jobs(const config::Config& config, std::span<const GroupPlanPtr> plans);

/// One for each tier that has no entry although every Factory shows its own.
Warnings warnings_of_empty_tiers(const config::Config& config, const Snapshot& snapshot,
                                 std::span<const GroupPlanPtr> plans);

/// Takes `excess` off these maximums: from the largest groups and entries, and first from pilots yet to join.
/// `limit` is a literal.
void cut_back(std::span<const std::vector<RequestSize*>> groups, Count excess, std::string_view limit);

}  // namespace glidepath::demand
