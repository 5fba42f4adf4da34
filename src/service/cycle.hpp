#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "safety/gate.hpp"
#include "wire/requests.hpp"

namespace glidepath::service {

struct Setup {
  config::ConfigPtr config;
  wire::ManifestPtr manifest;
};

/// What the groups plan from in one cycle.
struct Observation {
  Setup setup;
  demand::Sight sight;
  demand::Orders orders;
  Now now;
  std::optional<Instant> oldest_answer;
};
using ObservationPtr = std::shared_ptr<const Observation>;

/// All that went into one cycle's decisions, and what came out.
struct Cycle {
  Count number = 0;
  ObservationPtr observation;
  std::vector<std::optional<demand::GroupMemory>> memories;  // Nothing for a group that failed to plan.
  safety::Gate gate;                                         // As it stood before it ruled.
  Instant ruled_at;
  bool asleep = false;
  wire::DecisionsPtr decisions;
};
using CyclePtr = std::shared_ptr<const Cycle>;

}  // namespace glidepath::service
