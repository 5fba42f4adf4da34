#pragma once

#include <string>
#include <vector>

#include "demand/plan.hpp"
#include "migrate/compare/comparison.hpp"

/// Why two requests for one entry differ. Each function finds only what the figures bear out, and may find
/// nothing.
namespace glidepath::compare {

/// One entry that both sides make a request of, and that we can see.
struct Case {
  const config::Config& config;
  const config::Group& group;
  const GroupPlan& group_plan;
  const EntryPlan& plan;
  const Request& python;
  const Request& glidepath;
  const std::string& other_limits;  // From `differing_limits`.
  bool rivals_differ;               // The two see some entry of the group differently.
};

/// Names each limit of `python` that the configuration has otherwise.
std::string differing_limits(const Ad& python, const config::Config& config, const config::Group& group);

/// Names each figure that the two counted differently.
std::string differing_counts(const Request& python, const Request& glidepath);

std::vector<Cause> causes_of_numbers(const Case& at);

/// What a service that has settled would make of the history at one entry.
struct GatedRemoval {
  Removal level = Removal::no;
  Count margin = 0;
  std::vector<Cause> causes{};  // The gate's, for lowering the proposal.
};

GatedRemoval removal_after(const IdleStreaks& history, const cycle::Status& report,
                           const config::Group& group, const EntryPlan& plan);

std::vector<Cause> causes_of_removal(const Case& at, const IdleStreaks& history, const cycle::Status& report);

Cause cause_of_other_ids(const Request& python, const Request& glidepath, bool python_is_3_11,
                         config::CredentialIds scheme);

}  // namespace glidepath::compare
