#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/decision.hpp"
#include "safety/budget.hpp"
#include "safety/health.hpp"

namespace glidepath::safety {

/// Decides which proposed removals may be sent. docs/reference/safety.md states the rules.
class Gate {
 public:
  /// Rule R9: what a group saw last, and its latest collapse.
  struct Baseline {
    Count slots = 0;
    Count jobs = 0;
    std::optional<Instant> collapsed_at{};
    std::string collapse{};
  };

  /// All that a gate remembers. A record holds it, so that a cycle can be replayed.
  struct State {
    std::vector<Reason> blockers{};
    std::optional<Instant> healthy_since{};
    bool a_schedd_is_ignored = false;
    std::map<std::string, Baseline> baselines{};
    Budget budget{};
  };

  Gate() = default;
  explicit Gate(State state) : state_(std::move(state)) {}

  /// A gate whose sources have been healthy for as long as any rule asks, unless it is given `blockers`.
  static Gate settled(std::vector<Reason> blockers = {}, bool a_schedd_is_ignored = false);

  /// Must follow every change of `health.has_blockers()`, so that no failure is too short to count.
  /// `doubts` are those of rule R14, and block as a failure does.
  /// Returns true if this ends a spell of health: standing removals must then be revoked.
  bool watch(const Health& health, Instant now, const std::vector<Reason>& doubts = {});

  /// Ends a spell of health likewise.
  bool unsettle() { return std::exchange(state_.healthy_since, std::nullopt).has_value(); }

  /// Why nothing may be removed anywhere. Empty when the gate is open.
  [[nodiscard]] std::vector<Reason> reasons(const config::Safety& safety, Instant now) const;

  /// Adds permits and reasons. The plans were made from `snapshot`, whose oldest answer starts the leases.
  void rule(Decisions& decisions, const Snapshot& snapshot, std::optional<Instant> oldest_answer,
            Instant now);

  [[nodiscard]] const State& state() const { return state_; }
  Budget& budget() { return state_.budget; }

 private:
  struct Circumstances;

  std::optional<Reason> check_for_collapse(const GroupDecision& decision, const config::Safety& safety,
                                           Instant now);
  Budget::Claim rule_on(EntryDecision& decision, const config::Group& group, Count needed,
                        const Circumstances& at) const;
  void withhold_without_turn(Decisions& decisions) const;

  State state_;
};

}  // namespace glidepath::safety
