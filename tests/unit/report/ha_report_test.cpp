#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include "cli/status/text.hpp"
#include "observed_pool.hpp"
#include "report/monitor/metrics.hpp"

namespace glidepath::testing {
namespace {

/// Instance a, whose elections are real. The heartbeats of b are fakes.
struct ShownPair : ObservedPool {
  using Role = Heartbeat::Role;

  UnixTime time = 1000;
  Heartbeat own{.writer = {"a/1/1"}, .blindness = Blindness{}, .credential_ids = "ids"};
  Heartbeat peer = own;
  std::optional<cycle::Leadership> leadership;
  std::vector<Reason> gate_reasons;

  ShownPair() {
    config = config_with("ha: {instances: [a, b], instance: a}\ngroups: {main: {}}");
    leadership.emplace(config);
    peer.writer = {"b/2/2"};
    peer.preference = 1;
    peer.configuration = config->ha.value().digests;
    add_entry("A");
    add_jobs(9);
    count_pilots("A", 4, 2, 0);
    add_request("A");
  }

  /// With no role, b's heartbeat stays as it is.
  void beat(int times, std::optional<Role> role) {
    for (int i = 0; i < times; ++i) {
      time += 5;
      if (role) {
        ++peer.beat;
        peer.role = *role;
        peer.leads = role == Role::leader ? 1 : 0;
      }
      const Now now{Instant{} + Seconds{time}, time};
      const auto sent = leadership.value().next_beat("f", own);
      leadership.value().on_beat("f", sent, now,
                                 {peer.beat > 0 ? std::vector{peer} : std::vector<Heartbeat>{}}, now);
    }
    followed = leadership.value().leads() > 0 ? std::set<std::string>{} : std::set<std::string>{"f"};
  }

  [[nodiscard]] cycle::Status status() const {
    auto status = status_at(time);
    status.sources[{SourceId::Kind::heartbeat, "f"}];
    status.ha = leadership.value().status([&](const auto&) { return own; });
    status.follows = !status.ha->leads;
    status.gate_reasons = gate_reasons;
    return status;
  }

  [[nodiscard]] report::Report shown() const { return report::build_report(status()); }
  [[nodiscard]] report::HaReport ha() const { return shown().ha.value(); }
  [[nodiscard]] std::string text() const {
    return fmt::to_string(fmt::join(cli::summary(shown(), 500, {}), "\n"));
  }
};

TEST_CASE_FIXTURE(ShownPair, "a follower says who leads, and judges no job that needs a pilot") {
  beat(2, Role::leader);
  const auto report = shown();
  CHECK(report.role == report::Role::follower);
  CHECK(report.requests.state == report::RequestsState::asleep);
  CHECK(report.requests.obstacles.empty());
  CHECK(report.problems.empty());
  CHECK(report.jobs.value().count_of(report::JobVerdict::unknown) == 9);
  CHECK(text().contains("This instance, a, follows: b leads\na could take over now\n"));
  CHECK(monitor::metrics_of(report, {}).contains(R"(glidepath_ha_leader{factory="f",leader="peer"} 1)"));
  CHECK(to_json(report::status_from_json(to_json(report)).value()) == to_json(report));

  orders.downtimes = {{.scope = {}, .start = 0, .end = {}}};
  CHECK(shown().jobs.value().count_of(report::JobVerdict::held_back) == 9);
}

TEST_CASE_FIXTURE(ShownPair, "a follower that knows of no leader says why, and for how long it waits") {
  std::string why;
  SUBCASE("at a lone start") {
    beat(2, {});
    why = "b is not seen to run, so this instance waits 25s more";
  }
  SUBCASE("once a silent leader's tenure has ended") {
    beat(2, Role::leader);
    beat(4, {});
    why = "b is not seen to run, so this instance waits 10s more";
  }
  SUBCASE("when the wait is over") {
    beat(7, {});
    why = "an election is under way";
  }
  SUBCASE("when its own heartbeat fails") {
    beat(2, Role::leader);
    leadership.value().on_failed_beat("f", {});
    why = "our heartbeat is not proven, so the other's is unknown";
    CHECK_FALSE(ha().takeover.possible);
    CHECK(ha().peer_role == report::PeerRole::unknown);
  }
  const auto headline = shown().requests;
  CHECK(headline.summary == "No instance is known to lead: " + why);
  CHECK(headline.obstacles.at(0).name == report::ObstacleKind::no_leader);
}

TEST_CASE_FIXTURE(ShownPair,
                  "a takeover is possible only by a peer that is heard, and at a Factory that accepts us") {
  beat(3, Role::follower);
  CHECK(text().contains("This instance, a, leads; b could take over now"));
  CHECK(shown().requests.state == report::RequestsState::requesting);

  auto expected = safety::Obstacle::Kind::no_heartbeat;
  SUBCASE("silent, though not yet dead") { beat(4, {}); }
  SUBCASE("stopped") { beat(1, Role::stopped); }
  SUBCASE("no request is acknowledged") {
    client_status.clear();
    CHECK(ha().takeover.possible);  // A Factory that is asked nothing refuses nothing.
    add_request("A");
    expected = safety::Obstacle::Kind::not_accepted;
  }
  CHECK_FALSE(ha().takeover.possible);
  CHECK(ha().takeover.obstacles.at(0).kind == expected);
}

TEST_CASE_FIXTURE(
    ShownPair,
    "orders that permit removal are said to stay behind, also once their holder has dropped them") {
  peer.orders_to_remove = 2;
  beat(2, Role::leader);
  CHECK(text().contains("b has 2 drains or ignored sources, which a takeover does not carry over"));
  peer.orders_to_remove = 0;
  beat(3, Role::follower);
  CHECK(text().contains("b had 2 drains or ignored sources when it led"));

  own.orders_to_remove = 1;
  orders.drains.emplace_back();
  orders.downtimes = {{.scope = {}, .start = 0, .end = {}}};
  CHECK(text().contains("b will not get this instance's 1 drain or ignored source"));
  const auto left = cli::unshared_order_list(shown(), 500);
  REQUIRE(left.size() == 1);
  CHECK(left[0].ends_with("(not carried over)"));
}

TEST_CASE_FIXTURE(
    ShownPair, "a leader is not green before its first cycle, at some Factories, or beside a second writer") {
  beat(3, Role::follower);
  SUBCASE("just elected") {
    followed = {"f"};
    CHECK(shown().requests.state == report::RequestsState::starting);
    CHECK(shown().requests.obstacles.empty());
  }
  SUBCASE("the other leads elsewhere") {
    auto split = status();
    peer.role = Role::leader;
    split.ha.value().factories["g"] = {own, false, true,
                                       safety::Rival{peer, safety::Rival::Life::alive, split.now.instant}};
    const auto report = report::build_report(split);
    CHECK(report.ha.value().summary == "This instance, a, leads at 1 of 2 Factories");
    CHECK(report.requests.state == report::RequestsState::impaired);
    CHECK(report.requests.obstacles.at(0).detail == "b leads at Factory g");
  }
  SUBCASE("a second writer") {
    gate_reasons = {{Reason::Kind::second_writer, "factory f", "c writes too", "stop it"}};
    CHECK(shown().requests.state == report::RequestsState::impaired);
    CHECK(monitor::metrics_of(shown(), {}).contains("\nglidepath_second_writers 1\n"));
    CHECK(cycle::warnings_in(status(), {}, {}).at(0).text == "factory f: c writes too; stop it");
  }
}

}  // namespace
}  // namespace glidepath::testing
