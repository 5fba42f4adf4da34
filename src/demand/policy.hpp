#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "demand/plan.hpp"

/// The seam between what a group sees and what it asks for. A new policy implements Policy, and is named in
/// config::Sizing, whose attributes() says what must be read for it.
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
  PoolTotals slots;  // As limits count them.
  const PolicyMemory& learned;

  /// A partial view says nothing sure about a site, and a cycle that a reload brought forward is no time.
  [[nodiscard]] bool teaches() const { return visibility == Visibility::full && input.adds_history; }
};

struct SizedEntry {
  RequestSize size;
  Proposal removal;
  Count starved_jobs = 0;
  PolicyMemory learned;
};

struct Sized {
  std::vector<SizedEntry> entries;  // One for each in the view.
  PolicyMemory learned;             // Here and for each entry, it is kept only from a view that teaches.
  std::optional<Count> shared_room;
  Warnings warnings;
};

/// A policy depends on its arguments alone. The planner applies drains and rule R3 to what it returns, and
/// the gate rules on its proposals.
class Policy {
 public:
  virtual ~Policy() = default;

  /// The most cores that a job may ask for and still match the entry. Nothing if no job does.
  [[nodiscard]] virtual std::optional<Count> most_cpus(const Ad& entry) const = 0;

  [[nodiscard]] virtual Sized size(const View& view) const = 0;
};

/// GlideinWMS's arithmetic: docs/reference/demand.md.
const Policy& classic_policy();

/// Places jobs in the capacity that they can use, and asks for pilots for the rest:
/// docs/reference/packing.md.
const Policy& packing_policy();

}  // namespace glidepath::demand
