#include "safety/election.hpp"

#include <doctest/doctest.h>

#include "safety/second_writers.hpp"
#include "safety/takeover.hpp"

using namespace glidepath;
using namespace std::chrono_literals;

namespace {

/// A fake collector, and the runs that beat at it.
struct Ballot {
  using Role = Heartbeat::Role;

  struct Run {
    explicit Run(const std::string& instance, const std::string& run = "1")
        : ha{.instances = {"a", "b"}, .instance = instance}, own{.writer = {instance + "/home/" + run}} {}

    config::Ha ha;
    Heartbeat own;
    safety::Election election;
    Now began;
  };

  void write(Run& run) {
    ++run.own.beat;
    run.own.role = run.election.role();
    run.own.preference = run.ha.preference();
    run.own.takeover_after = run.ha.takeover_after;
    run.began = now;
    ads.insert_or_assign(run.own.writer, run.own);
  }

  void read(Run& run) {
    OtherHeartbeats others{.forged = forged};
    for (const auto& [writer, heartbeat] : ads) {
      if (writer != run.own.writer) others.genuine.push_back(heartbeat);
    }
    run.election.on_beat(run.own, run.began, others, run.ha, now);
  }

  void fail(Run& run) const {
    run.election.expire(now);
    run.election.on_failed_beat(run.ha, now.instant);
  }

  /// As the service does, it beats again at once if its role has changed.
  void beat(Run& run) {
    do {
      write(run);
      read(run);
    } while (run.own.role != run.election.role());
  }

  void wait(Seconds time) { now = {now.instant + time, now.unix_time + time.count()}; }

  void run_for(Seconds time, std::initializer_list<Run*> runs) {
    for (; time > 0s; time -= 5s) {
      wait(5s);
      for (auto* run : runs) beat(*run);
    }
  }

  void let_a_lead() {
    run_for(15s, {&b, &a});
    REQUIRE(a.election.leads());
    REQUIRE_FALSE(b.election.leads());
  }

  Now now{Instant{} + 24h, 1'000'000};
  std::map<Writer, Heartbeat> ads;
  std::map<Writer, Forgery> forged;
  Run a{"a"};
  Run b{"b"};
};

}  // namespace

TEST_CASE_FIXTURE(Ballot, "an instance that starts alone waits for its peer") {
  run_for(30s, {&b});
  CHECK_FALSE(b.election.leads());
  run_for(5s, {&b});
  CHECK(b.election.leads());
  run_for(10min, {&a, &b});
  CHECK(b.election.leads());
  CHECK_FALSE(a.election.leads());
}

TEST_CASE_FIXTURE(Ballot, "a follower leads once it has read the leader's silence for takeover_after") {
  let_a_lead();
  auto silence = 35s;
  SUBCASE("killed") {}
  SUBCASE("and the collector has restarted") { ads.clear(); }
  SUBCASE("by the leader's setting, if that is longer") {
    a.ha.takeover_after = 60s;
    beat(a);
    silence = 65s;
  }
  SUBCASE("a failed read starts the time again") {
    run_for(25s, {&b});
    fail(b);
  }
  SUBCASE("and so does a freeze") {
    ads.clear();
    run_for(5s, {&b});
    wait(1h);
  }
  SUBCASE("a stranger's ad in its place is no silence while it changes") {
    ads.clear();
    for (int times = 0; times < 20; ++times) {
      forged[a.own.writer] = {"other@f", now.unix_time};
      run_for(5s, {&b});
    }
    silence = 30s;
  }
  run_for(silence - 5s, {&b});
  CHECK_FALSE(b.election.leads());
  run_for(5s, {&b});
  CHECK(b.election.leads());
}

TEST_CASE_FIXTURE(Ballot, "a leader whose writes land while its reads fail gives up its claim") {
  let_a_lead();
  for (auto time = 5s; time <= 35s; time += 5s) {
    CHECK_FALSE(b.election.leads());
    wait(5s);
    write(a);
    fail(a);
    beat(b);
  }
  CHECK(b.election.leads());
}

TEST_CASE_FIXTURE(Ballot, "a dead leader stays dead when a read fails") {
  let_a_lead();
  run_for(35s, {&b});
  const auto term = term_of(b.election.tenure());
  REQUIRE(term);
  fail(b);
  run_for(5s, {&b});
  CHECK(term_of(b.election.tenure()) == term);
}

TEST_CASE_FIXTURE(Ballot, "of two claims at once, no order of writes and reads lets both lead") {
  for (std::string order = "aabb";;) {
    Ballot race;
    race.run_for(30s, {&race.a});
    race.ads.clear();
    race.fail(race.a);
    // Neither sees the other until both have claimed.
    while (race.a.election.role() != Role::candidate || race.b.election.role() != Role::candidate) {
      race.wait(5s);
      for (auto* run : {&race.a, &race.b}) {
        race.write(*run);
        race.read(*run);
        race.ads.clear();
      }
    }
    std::set<char> have_written;
    for (const char who : order) {
      auto& run = who == 'a' ? race.a : race.b;
      have_written.insert(who).second ? race.write(run) : race.read(run);
    }
    CAPTURE(order);
    CHECK_FALSE((race.a.election.leads() && race.b.election.leads()));
    race.run_for(10s, {&race.a, &race.b});
    CHECK(race.a.election.leads() != race.b.election.leads());
    if (!std::ranges::next_permutation(order).found) break;
  }
}

TEST_CASE_FIXTURE(Ballot, "a tenure ends by either clock, and a late reply does not renew it") {
  let_a_lead();
  const auto term = term_of(a.election.tenure());
  write(a);
  wait(19s);
  a.election.expire(now);
  CHECK(a.election.leads());
  SUBCASE("frozen") { wait(1s); }
  SUBCASE("suspended") { now.unix_time += 3; }
  read(a);
  CHECK_FALSE(a.election.leads());
  run_for(10s, {&a, &b});
  CHECK(a.election.leads());
  CHECK(term_of(a.election.tenure()) != term);
}

TEST_CASE_FIXTURE(Ballot, "a leader that resigns is followed only after its last write") {
  let_a_lead();
  a.election.resign();
  run_for(1min, {&a, &b});
  CHECK_FALSE(a.election.leads());
  CHECK_FALSE(b.election.leads());
  a.election.stepped_down();
  SUBCASE("by its peer") {
    run_for(5s, {&a, &b});
    CHECK(b.election.leads());
  }
  SUBCASE("also if it goes on leading at a Factory that its peer cannot reach") {
    a.own.leads = 1;
    run_for(40s, {&a, &b});
    CHECK(b.election.leads());
  }
  SUBCASE("or by itself, if the peer has died") {
    run_for(35s, {&a});
    CHECK(a.election.leads());
  }
}

TEST_CASE_FIXTURE(Ballot, "a leader that is killed and restarted does not delay its follower") {
  let_a_lead();
  run_for(20s, {&b});
  Run again("a", "2");
  run_for(15s, {&again, &b});
  CHECK(b.election.leads());
  CHECK_FALSE(again.election.leads());
}

TEST_CASE_FIXTURE(Ballot, "two services that run as one instance still have one leader") {
  Run twin("a", "2");
  run_for(2min, {&a, &twin});
  CHECK(a.election.leads() != twin.election.leads());
}

TEST_CASE("another mark shows a second writer only once we have replaced all requests") {
  const Instant start = Instant{} + 24h;
  safety::SecondWriters writers;
  writers.saw("f", {{"old/home/1"}}, start, start + 1s);
  writers.published("f", start + 2s);
  writers.saw("f", {{"old/home/1"}}, start + 1s, start + 3s);
  CHECK(writers.reasons().empty());

  writers.saw("f", {{"fe9\n/home/1"}, {""}}, start + 4s, start + 5s);
  REQUIRE(writers.reasons().size() == 2);
  CHECK(writers.reasons()[0].detail.contains("a Python Frontend"));
  CHECK(writers.reasons()[1].detail.contains("on fe9"));
  CHECK_FALSE(writers.reasons()[1].detail.contains('\n'));
  writers.expire(start + 5s);
  CHECK(writers.has_any_at("f"));
  writers.expire(start + 6s);
  CHECK_FALSE(writers.has_any_at("f"));
}

TEST_CASE(
    "requests that a predecessor left for another group show no second writer until one is sent again") {
  const Instant start = Instant{} + 24h;
  safety::SecondWriters writers;
  writers.read("f", {{{""}, 1000}}, start, start);
  writers.published("f", start + 1s);
  writers.read("f", {{{""}, 1000}}, start + 60s, start + 60s);
  CHECK_FALSE(writers.has_any_at("f"));
  writers.read("f", {{{""}, 1100}}, start + 120s, start + 120s);
  CHECK(writers.has_any_at("f"));
}

TEST_CASE("each difference that would harm a takeover is an obstacle") {
  using enum safety::Obstacle::Kind;
  const Heartbeat leader{.writer = {"a/home/1"},
                         .blindness = Blindness{.schedds = 1},
                         .configuration = {{"name", "1"}, {"groups", "2"}},
                         .credential_ids = "3",
                         .stage_signature = "4",
                         .stage = {.index = "5"}};
  const auto obstacle_after = [&](const std::function<void(Heartbeat&)>& change) {
    auto heir = leader;
    change(heir);
    const auto found = safety::obstacles_to_takeover(leader, heir, "f");
    REQUIRE(found.size() <= 1);
    return found.empty() ? std::nullopt : std::optional(found.front().kind);
  };
  CHECK_FALSE(obstacle_after([](Heartbeat&) {}));
  CHECK_FALSE(obstacle_after([](Heartbeat& heir) { heir.stage = {.index = "6", .copied = "5"}; }));
  CHECK(obstacle_after([](Heartbeat& heir) { heir.blindness.reset(); }) == blind);
  CHECK(obstacle_after([](Heartbeat& heir) { heir.blindness->schedds = 2; }) == blind);
  CHECK(obstacle_after([](Heartbeat& heir) { heir.configuration.erase("groups"); }) == configuration);
  CHECK(obstacle_after([](Heartbeat& heir) { heir.credential_ids = "other"; }) == credential_ids);
  CHECK(obstacle_after([](Heartbeat& heir) { heir.credential_ids = ""; }) == credential_ids);
  CHECK(obstacle_after([](Heartbeat& heir) { heir.stage_signature = "other"; }) == stage);
  CHECK(obstacle_after([](Heartbeat& heir) { heir.stage.index = "6"; }) == stage);
  CHECK(obstacle_after([](Heartbeat& heir) { heir.lacks_balance = true; }) == budget);
}
