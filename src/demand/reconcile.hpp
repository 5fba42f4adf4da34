#pragma once

#include <span>
#include <vector>

#include "config/config.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

inline bool packs(const config::Group& group) {
  return group.sizing.policy == config::Sizing::Policy::packing;
}

/// Groups plan side by side, so this settles what concerns several. It keeps the sum of the packing groups'
/// requests within the limits that they share.
std::vector<GroupPlanPtr> reconcile(const config::Config& config, std::vector<GroupPlanPtr> plans);

/// One for each pair of groups that take the same jobs.
Warnings warnings_of_shared_jobs(const config::Config& config, std::span<const GroupPlanPtr> plans);

/// Takes `excess` off these maximums, in proportion, and from pilots that have yet to join before others.
/// `limit` is a literal.
void cut_back(std::span<RequestSize* const> sizes, Count excess, std::string_view limit);

}  // namespace glidepath::demand
