#pragma once

#include "base/json.hpp"
#include "cycle/decide.hpp"
#include "cycle/status.hpp"
#include "report/build_report.hpp"
#include "support/pool_fixture.hpp"

namespace glidepath::testing {

/// A pool whose cycles go through the real planner and gate.
struct ObservedPool : PoolFixture {
  config::ConfigPtr config = config_with("groups: {main: {}}");
  Orders orders;
  SkippedEntries skipped;
  bool pool_fails = false;
  bool pool_is_young = false;
  bool factory_fails = false;
  std::set<std::string> ignored_schedds;
  std::set<std::string> followed;
  GroupMemory memory;  // What each group plans from.

  /// Replaces the Factory's counts.
  void count_pilots(const std::string& entry, int idle, int running, int held, const std::string& more = "") {
    client_status.clear();
    add_pilot_counts(entry, idle, running);
    client_status.back().set("GlideinMonitorStatusHeld", std::int64_t{held});
    for (const auto& [name, value] : ad_from(more)) client_status.back().set(name, value);
  }

  /// Puts a request of ours into the Factory's collector.
  void add_request(const std::string& entry) {
    client_status.push_back(ad_from(fmt::format(
        R"(GlideinMyType = "glideclient"; AuthenticatedIdentity = "vo@f"; ClientName = "vo.main";
        ReqGlidein = "{}@g@f")",
        entry)));
  }

  [[nodiscard]] cycle::Status status_at(UnixTime time) const {
    auto seen = snapshot(*config);
    seen.skipped = skipped;
    if (pool_is_young)
      std::const_pointer_cast<Pool>(seen.pool)->young = {Failure::Kind::young_collector, "", ""};
    if (pool_fails) seen.pool = nullptr;
    for (const auto& schedd : ignored_schedds) seen.queues.erase(schedd);
    seen.ignored_schedds = ignored_schedds;
    if (factory_fails) seen.factories.clear();
    const Now now{Instant{} + Seconds{time}, time};
    const auto input =
        std::make_shared<cycle::CycleInput>(cycle::Setup{config, nullptr}, seen, orders, now, now.instant);
    input->followed = followed;
    input->follows = followed.size() == config->factories.size();
    const auto plans = cycle::plan_all(*input, {config->groups.size(), memory});
    auto gate = safety::Gate::settled();
    const auto decisions = std::make_shared<Decisions>(cycle::decide(*input, plans, gate, now.instant));
    decisions->mark_not_sent(skipped);

    cycle::Status status;
    status.config = config;
    status.now = now;
    status.cycle = 1;
    status.input = input;
    status.decisions = decisions;
    status.orders = orders;
    return status;
  }
};

inline Json json_of(const cycle::Status& status, const report::Observations& observed = {}) {
  return to_json(report::build_report(status, report::Detail::full, observed));
}

}  // namespace glidepath::testing
