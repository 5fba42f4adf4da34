#include "publish/lease_watch.hpp"

#include <doctest/doctest.h>

#include "cycle/decide.hpp"
#include "support/pool_fixture.hpp"

namespace glidepath::testing {
namespace {

using namespace std::chrono_literals;

/// One entry without jobs, whose removal the gate permits.
struct WatchFixture {
  config::ConfigPtr config = config_with("groups: {main: {removal: {type: idle, track_requests: true}}}");
  config::Factory factory = config->factories.front();
  safety::Health health;
  safety::Gate gate;
  publish::LeaseWatch watch;
  Instant now = Instant{} + 1h;

  WatchFixture() {
    const SourceId source{SourceId::Kind::factory, "f"};
    health.expect({source});
    health.succeed(source, now);
    gate.watch(health, now);
    now += 10min;
  }

  std::string warnings(Duration later, int queued, const std::string& version = "3.11.3") {
    now += later;
    PoolFixture pool;
    pool.add_entry("A", fmt::format(R"(GlideinWMSVersion = "glideinWMS {}")", version));
    pool.add_pilot_counts("A", queued, 0);
    gate.watch(health, now);
    const cycle::CycleInput input{{config, nullptr}, pool.snapshot(*config), {}, {now, 1000}, now};
    const auto plan = std::make_shared<GroupPlan>(plan_of(*config, input.snapshot));
    const auto found = watch.observe(cycle::decide(input, {plan}, gate, now), factory, now);
    return found.empty() ? "" : found.front().text;
  }
};

TEST_CASE_FIXTURE(WatchFixture, "a Factory whose release may not read leases draws a warning") {
  for (const auto* version : {"v3.10.16-1.osg", "v3_11_2", "3.9.20"})
    CHECK(warnings({}, 0, version).contains("under HTCondor 25 cannot read a lease"));
  for (const auto* version : {"v3.10.17-1.osg", "v3_11_3", "3.12.0", "UNKNOWN"})
    CHECK(warnings({}, 0, version) == "");
  factory.lease = false;
  CHECK(warnings({}, 0, "3.10.16") == "");
}

TEST_CASE_FIXTURE(WatchFixture, "a standing removal that never lowers the count draws a warning") {
  CHECK(warnings({}, 20) == "");
  CHECK(warnings(29min, 21) == "");
  CHECK(warnings(1min, 21).contains("has ignored group main's removal at A for over 30m"));
  CHECK(warnings(1min, 16) == "");
  watch.forget();
  CHECK(warnings(1h, 16) == "");
  CHECK(warnings(1min, 0) == "");
  CHECK(warnings(1h, 0) == "");
}

}  // namespace
}  // namespace glidepath::testing
