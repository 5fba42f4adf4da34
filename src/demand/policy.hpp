#pragma once

#include <optional>
#include <span>
#include <vector>

#include "demand/plan.hpp"

/// The seam between what a group sees and what it asks for. A policy is a row of the table in
/// config/sizing.cpp, and the two functions of a `Policy` here.
namespace glidepath::demand {

/// One of the group's entries, as this cycle found it.
struct SeenEntry {
  const EntryPlan& plan;      // With its counts, and no size yet.
  const EntryMemory& memory;  // Its history includes this cycle.
  SlotTotals slots;           // As limits count them (rule R7).
  bool drained = false;
};

/// What a group that is not blind sees.
struct View {
  const PlanInput& input;
  Visibility visibility;
  std::span<const SeenEntry> entries;  // In the order of the Matching's candidates.
  const Matching& matching;
  StatedSlots& stated;
  PoolTotals slots;  // As limits count them.
  const LearnedOfGroup& learned;
};

struct SizedEntry {
  RequestSize size{};
  Proposal removal{};
  Count starved_jobs = 0;
  std::optional<Resources> largest_pilot{};
  LearnedOfEntry learned{};
};

namespace packing {
struct GroupDemand;
}

struct Sized {
  std::vector<SizedEntry> entries;  // One for each in the view, unless there is a `demand`.
  std::shared_ptr<packing::GroupDemand>
      demand;  // If the pilots are to be planned together with other groups'.
  LearnedOfGroup learned;
  std::optional<Count> shared_room;  // The pilots that the limits over all groups leave room for.
  Warnings warnings;
  JobOutlook outlook;  // Of the jobs that match some entry.
};

/// A policy depends on its arguments alone. The planner applies drains and rule R3 to what it returns, and
/// the gate rules on its proposals.
struct Policy {
  /// The most cores that a job may ask for and still match the entry. Nothing if no job does.
  std::optional<Count> (*most_cpus)(const Ad& entry);
  Sized (*size)(const View& view);
};

extern const Policy classic_policy;  // GlideinWMS's arithmetic: docs/reference/demand.md.
extern const Policy packing_policy;  // Asks for what the jobs can use: docs/reference/packing.md.

inline const Policy& policy_of(const config::Group& group) {
  switch (group.sizing.policy) {
    case config::Policy::classic: return classic_policy;
    case config::Policy::packing: return packing_policy;
  }
  std::unreachable();
}

}  // namespace glidepath::demand
