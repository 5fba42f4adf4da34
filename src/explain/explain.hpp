#pragma once

#include <map>
#include <string>
#include <vector>

#include "service/cycle.hpp"

/// Puts into words what the planner and the gate did. Every number and verdict is theirs.
namespace glidepath::explain {

struct Step {
  std::string subject;
  std::string result;
  std::string why;
};

/// One group's part of an explanation.
struct Account {
  std::string group;
  std::string heading;
  std::vector<Step> steps{};
};

/// Why a planned request does not go out, by group and entry. That is found out later, when it is encoded.
using Unsent = std::map<std::pair<std::string, EntryId>, std::string>;

/// From the jobs to the request and the gate's ruling, for each entry of this name. Empty if none is offered.
std::vector<Account> entry(const service::Cycle& cycle, const demand::Scope& scope,
                           const Unsent& unsent = {});

/// The groups and entries that a job matches, and for the others why not. `job` is a queue of it alone.
std::vector<Account> job(const service::Cycle& cycle, const demand::Scope& scope, const std::string& schedd,
                         const QueuePtr& job, const Unsent& unsent = {});

}  // namespace glidepath::explain
