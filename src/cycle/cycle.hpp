#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/decision.hpp"
#include "model/operator_orders.hpp"
#include "safety/gate.hpp"

namespace glidepath::cycle {

struct Setup {
  config::ConfigPtr config;
  ManifestPtr manifest;
};

/// What the groups plan from in one cycle.
struct CycleInput {
  Setup setup;
  Snapshot snapshot;
  Orders orders;
  Now now;
  std::optional<Instant> oldest_answer;
  bool follows = false;              // With `ha`: it sends no request at all.
  bool adds_history = true;          // False for a cycle that a reload brought forward (rule R4).
  std::set<std::string> followed{};  // The Factory collectors at which the requests are not ours to make.
};
using CycleInputPtr = std::shared_ptr<const CycleInput>;

/// All that went into one cycle's decisions, and what came out.
struct Cycle {
  Count number = 0;
  CycleInputPtr input;
  std::vector<std::optional<GroupMemory>> memories;  // Nothing for a group that failed to plan.
  safety::Gate gate;                                 // As it stood before it ruled.
  Instant ruled_at;
  DecisionsPtr decisions;
  SkippedEntries skipped{};  // What publishing then could not send. The decisions say so too.
};
using CyclePtr = std::shared_ptr<const Cycle>;

}  // namespace glidepath::cycle
