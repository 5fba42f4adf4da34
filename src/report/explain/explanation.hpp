#pragma once

#include <string>
#include <vector>

#include "cycle/cycle.hpp"

/// Puts into words what the planner and the gate did. Every number and verdict is theirs.
namespace glidepath::explain {

struct Step {
  std::string subject;
  std::string result;
  std::string why;
};

/// One group's part of an explanation.
struct Explanation {
  std::string group;
  std::string heading;
  std::vector<Step> steps{};
};

/// From the jobs to the request and the gate's ruling, for each entry of this name. Empty if none is offered.
std::vector<Explanation> entry(const cycle::Cycle& cycle, const Scope& scope);

}  // namespace glidepath::explain
