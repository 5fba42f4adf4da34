#pragma once

#include <functional>

#include "cycle/decide.hpp"
#include "support/pool_fixture.hpp"

namespace glidepath::testing {

using namespace std::chrono_literals;
using Kind = SourceId::Kind;

inline const SourceId s1{Kind::schedd, "s1"};
inline const SourceId factory{Kind::factory, "f"};
inline const Failure refused{Failure::Kind::authentication, "refused", "replace the token"};

/// Entries A and B behind a gate that has settled, with a removal proposed at both.
struct Bench {
  config::ConfigPtr config;
  PoolFixture pool;
  Orders orders;
  GroupMemory memory;
  safety::Health health;
  safety::Gate gate;
  Instant now = Instant{} + 1h;
  UnixTime unix_time = 1000;
  SkippedEntries skipped;
  Decisions decisions;
  std::vector<EntryDecision> decided;
  std::function<void(EntryPlan&)> fake_policy;  // Overrides what the real one says.

  explicit Bench(const std::string& removal = "type: idle, track_requests: true",
                 const std::string& budget = "100%")
      : config(config_with(
            fmt::format("safety: {{removal_budget: {}}}\ngroups: {{main: {{removal: {{margin: 3, {}}}, "
                        "match: 'entry.Site == job.Site && job.Memory <= entry.Memory'}}}}",
                        budget, removal))) {
    pool.add_entry("A", "Memory = 8");
    pool.add_entry("B", "Memory = 8");
    health.expect({s1, factory});
    answer(s1);
    answer(factory);
    now += 10min;
  }

  void answer(const SourceId& source) {
    health.succeed(source, now);
    gate.watch(health, now);
  }

  void queued(int at_a, int at_b) {
    pool.client_status.clear();
    pool.add_pilot_counts("A", at_a, 0);
    pool.add_pilot_counts("B", at_b, 0);
  }

  /// Runs a cycle, and returns what each entry would be sent, with the first reason for it.
  std::string cycle(Duration later = {}) {
    now += later;
    gate.watch(health, now);
    cycle::CycleInput input{{config, nullptr}, pool.snapshot(*config), orders, {now, unix_time}, now - 20s};
    input.snapshot.skipped = skipped;
    std::vector<GroupPlanPtr> plans;
    for (const auto& group : config->groups) {
      auto plan = demand::plan_group(cycle::plan_input(input, group), plans.empty() ? memory : GroupMemory{});
      if (fake_policy) std::ranges::for_each(plan.entries, fake_policy);
      plans.push_back(std::make_shared<GroupPlan>(std::move(plan)));
    }
    memory = plans.front()->memory;
    decisions = cycle::decide(input, plans, gate, now);
    decided = decisions.groups.front().entries;
    std::string outcome;
    for (const auto& entry : decided) {
      outcome += fmt::format("{}{} ", to_string(entry.permit ? entry.permit->level() : Removal::no),
                             entry.reasons.empty() ? "" : fmt::format("({})", entry.reasons.front().name()));
    }
    return std::string(trim(outcome));
  }

  [[nodiscard]] std::string why_closed() const {
    return std::string(gate.reasons(config->safety, now).at(0).name());
  }
};

}  // namespace glidepath::testing
