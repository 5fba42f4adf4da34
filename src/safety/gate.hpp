#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "demand/plan.hpp"
#include "safety/budget.hpp"
#include "safety/health.hpp"
#include "safety/permit.hpp"

namespace glidepath::safety {

/// The gate's answer to one entry's proposal.
struct Ruling {
  std::optional<Permit> permit;
  Count margin = 0;
  std::vector<Reason> reasons;  // Beyond those that close the whole gate.
};

/// In the order of the groups and of each one's entries.
using Rulings = std::vector<std::vector<Ruling>>;

/// Decides which proposed removals may be sent. docs/safety.md states the rules.
class Gate {
 public:
  /// Must follow every change of `health`, so that no failure is too short to count.
  /// Returns true if this ends a spell of health: standing removals must then be revoked.
  bool watch(const Health& health, Instant now);

  /// Why nothing may be removed anywhere. Empty when the gate is open.
  [[nodiscard]] std::vector<Reason> reasons(const config::Safety& safety, Instant now) const;

  struct Case {
    const config::Config& config;
    std::span<const demand::GroupPlanPtr> plans;  // One for each of config.groups.
    std::optional<Instant> oldest_answer;         // Of those that the plans were made from.
  };
  Rulings decide(const Case& cycle, Instant now);

  Budget& budget() { return budget_; }

  /// For records/layout.hpp, whose rules apply.
  void serialize(auto& io) { io(blockers_, healthy_since_, a_schedd_is_ignored_, baselines_, budget_); }

 private:
  struct Baseline {
    Count slots = 0;
    Count jobs = 0;
    std::optional<Instant> collapsed_at{};
    std::string collapse{};

    void serialize(auto& io) { io(slots, jobs, collapsed_at, collapse); }
  };

  std::optional<Reason> check_for_collapse(const std::string& group, const demand::GroupPlan& plan,
                                           const config::Safety& safety, Instant now);
  [[nodiscard]] Ruling rule_on(const demand::EntryPlan& plan, const config::Group& group,
                               const std::optional<Reason>& collapse, bool settled, Instant expires) const;
  void apply_budget(const Case& cycle, Rulings& rulings, Instant now);

  std::vector<Reason> blockers_;
  std::optional<Instant> healthy_since_;
  bool a_schedd_is_ignored_ = false;
  std::map<std::string, Baseline> baselines_;
  Budget budget_;
};

}  // namespace glidepath::safety
