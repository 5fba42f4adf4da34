#include <doctest/doctest.h>

#include "cycle/notes.hpp"
#include "two_instances.hpp"

namespace glidepath::testing {
namespace {

using namespace std::chrono_literals;
using Order = cycle::OperatorCommand::Verb;

const GroupEntry main_at_f{"main", {"f", "F@g@f"}};

TEST_CASE_FIXTURE(TwoInstances, "ha: a downtime and its end pass either way, and its reason stays at home") {
  start_both();
  CHECK(
      order(b, {.verb = Order::down, .scope = {.entry = "F"}, .reason = "flooded"}).contains("a gets this"));
  run(15s);
  CHECK(downtimes_of(a).at(0).scope == Scope{.entry = "F"});
  CHECK(downtimes_of(a).at(0).reason == "set on instance b");
  CHECK(downtimes_of(b).at(0).reason == "flooded");
  for (const auto& [writer, heartbeat] : factories.at("f").heartbeats)
    CHECK_FALSE(heartbeat.notes.contains("flooded"));

  order(a, {.verb = Order::up, .scope = {.entry = "F"}});
  order(b, {.verb = Order::schedule, .periods = {{{}, time + 5000, time + 6000}}});
  run(15s);
  for (const auto* host : {&a, &b}) {
    REQUIRE(downtimes_of(*host).size() == 1);
    CHECK(downtimes_of(*host)[0].start == time + 4985);
  }
}

TEST_CASE_FIXTURE(TwoInstances,
                  "ha: a downtime reaches an instance that was away, or is new, from a dead run") {
  start_both();
  kill(b);
  order(a, {.verb = Order::down, .scope = {.entry = "F"}});
  run(10s);
  kill(a);
  SUBCASE("away") {}
  SUBCASE("new") { b.state.reset(); }
  start(b);
  run(10s);
  CHECK(downtimes_of(b).size() == 1);

  // Neither that heartbeat nor the state behind it brings an ended one back.
  order(b, {.verb = Order::up, .scope = {.entry = "F"}});
  kill(b);
  order(a, {.verb = Order::down, .scope = {.entry = "G"}});
  start_both();
  for (const auto* host : {&a, &b}) {
    REQUIRE(downtimes_of(*host).size() == 1);
    CHECK(downtimes_of(*host)[0].scope.entry == "G");
  }
}

TEST_CASE_FIXTURE(TwoInstances,
                  "ha: downtimes from before ha pass on, and outlive the loss of their own host") {
  a.has_ha = false;
  start(a);
  run(5s);
  order(a, {.verb = Order::down, .scope = {.entry = "F"}});
  a.has_ha = true;
  start_both();
  kill(a);
  a.state = encode(cycle::State{});
  order(a, {.verb = Order::down, .scope = {.entry = "G"}});
  start(a);
  run(20s);
  CHECK(downtimes_of(a).size() == 2);
  CHECK(downtimes_of(b).size() == 2);
}

TEST_CASE_FIXTURE(TwoInstances, "ha: a state from a backup ends no downtime that was set since") {
  start_both();
  order(a, {.verb = Order::down, .scope = {.entry = "F"}});
  run(10s);
  const auto backup = a.state;
  order(a, {.verb = Order::down, .scope = {.entry = "G"}});
  run(20s);
  kill(a);
  a.state = backup;
  order(a, {.verb = Order::down, .scope = {.group = "main"}});
  start(a);
  run(20s);
  CHECK(downtimes_of(a).size() == 3);
  CHECK(downtimes_of(b).size() == 3);
}

TEST_CASE_FIXTURE(TwoInstances, "ha: a downtime for an hour lasts an hour on both clocks") {
  SUBCASE("fast") { b.clock_error = 86400; }
  SUBCASE("slow") { b.clock_error = -86400; }
  start_both();
  order(a, {.verb = Order::down, .duration = 1h});
  run(59min);
  CHECK((downtimes_of(a).size() == 1 && downtimes_of(b).size() == 1));
  run(2min);
  CHECK((downtimes_of(a).empty() && downtimes_of(b).empty()));
}

TEST_CASE_FIXTURE(TwoInstances,
                  "ha: no order to remove passes, and a drain does not outlive the other's lead") {
  pool.add_jobs(5, "RequestCpus = 1; RequestMemory = 1000");
  start_both();
  order(a, {.verb = Order::drain});
  order(a, {.verb = Order::ignore, .source = "s1", .duration = 1h});
  run(2min);
  CHECK((b.stored().orders.drains.empty() && b.stored().ignored_until.empty()));
  kill(a);
  bool is_dropped = true;
  SUBCASE("the other leads") { run(2min); }
  SUBCASE("the other has led and stopped") {
    run(2min);
    kill(b);
    for (auto& [collector, factory] : factories) {
      for (auto& [writer, heartbeat] : factory.heartbeats) heartbeat.role = Heartbeat::Role::stopped;
    }
  }
  SUBCASE("the other never led") {
    kill(b);
    is_dropped = false;
  }
  start(a);
  run(2min);
  CHECK(a.stored().orders.drains.empty() == is_dropped);
  CHECK(logged.contains("the drain of everything is dropped") == is_dropped);
}

TEST_CASE_FIXTURE(TwoInstances,
                  "ha: a vanished schedd is known to a follower that never saw it, and is forgotten") {
  settings = "safety: {forget_schedd_after: 20m}";
  const auto expects_s2 = [](const Host& host) {
    return host.controller->sources().contains({SourceId::Kind::schedd, "s2"});
  };
  start(a);
  run(2min);
  pool.collector_ads.pop_back();
  run(10min);
  SUBCASE("by both") {}
  SUBCASE("by the leader, although the follower cannot read the pool") { b.reads_pool = false; }
  start(b);
  run(5min);
  CHECK(expects_s2(b));
  run(9min);
  for (int minute = 0; minute < 10; ++minute) {
    run(1min);
    CHECK_FALSE(expects_s2(a));
    CHECK(expects_s2(b) == !b.reads_pool);
  }
}

TEST_CASE_FIXTURE(TwoInstances, "ha: a follower remembers the leader's requests, and not its own") {
  b.reads_pool = false;
  start_both();
  pool.add_jobs(5, "RequestCpus = 1; RequestMemory = 1000");
  run(3min);
  const auto asked = factories.at("f").request.value().max;
  REQUIRE(asked > 0);
  SUBCASE("and holds their maximum if it takes over blind") {
    kill(a);
    run(2min);
    REQUIRE(b.leads());
    CHECK(factories.at("f").request.value().max == asked);
  }
  SUBCASE("and learns from them") {
    const auto was_asked = [&] {
      return b.controller->memory_of("main").entries.at(main_at_f.second).learned.was_asked;
    };
    b.reads_pool = true;
    a.next_cycle = time + 1000;
    for (const Count idle : {1, 0}) {
      factories.at("f").request = PilotsAsked{idle, asked};
      run(1min);
      CHECK(was_asked() == (idle > 0));
    }
  }
}

TEST_CASE_FIXTURE(TwoInstances,
                  "ha: a follower takes the leader's pilots for no predecessor's, and keeps earlier ids") {
  const auto id = [](const char* name, KnownId::Use use) {
    KnownId known{{name, "frontend"}};
    known.use = use;
    return known;
  };
  const auto encoded = [&](Host& host, std::vector<KnownId> ids) {
    PublishResult result{.skipped = {}, .warnings = {}, .ids = {{main_at_f, std::move(ids)}}};
    if (host.leads()) result.other_writers.emplace();
    host.controller->record_publish_result("f", std::move(result), now_at(host).instant,
                                           now_at(host).instant);
    run(65s);
    std::set<std::string> known;
    for (auto stored = host.stored().pilot_ids; const auto& each : stored[main_at_f]) known.insert(each.id);
    return known;
  };
  settings = "credentials: [{type: scitoken, file: /token, trust_domain: grid}]";
  pool.add_jobs(5, "RequestCpus = 1; RequestMemory = 1000");
  start_both();
  const std::vector presumed{id("CURRENT2", KnownId::Use::current), id("PRESUMED", KnownId::Use::leaking)};
  CHECK(encoded(b, presumed).empty());  // Nobody has looked for a predecessor yet.
  encoded(a, {id("CURRENT2", KnownId::Use::asking), id("EARLIER2", KnownId::Use::kept)});
  CHECK(encoded(b, presumed) == std::set{"CURRENT2"s, "EARLIER2"s});
}

TEST_CASE("ha: notes of another release, or with an odd part, cost no more than they must") {
  CHECK_FALSE(cycle::decode_notes(""));
  CHECK_FALSE(cycle::decode_notes(R"({"format": 2, "number": 1})"));
  const auto notes = cycle::decode_notes(R"({"format": 1, "number": 3, "novel": [], "ledger": {"format": 9},
      "downtimes": {"seen": {"a/1": 5}, "held": [["a/1", 5, "", "F", "", -1, null]]}, "schedds": [["s", 9]]})");
  REQUIRE(notes);
  CHECK((!notes->ledger && !notes->downtimes));
  CHECK(notes->schedds.at("s") == 9s);
}

TEST_CASE("ha: notes that would not fit a heartbeat leave out the ledger's lines first") {
  Ledger ledger{.accounts = {{"cloud", {.since = 7}}}};
  for (int entry = 0; entry < 1000; ++entry) ledger.lines[{"main", {"f", std::to_string(entry)}}] = {};
  const auto [text, left_out] = encode(cycle::Notes{.number = 1, .ledger = cycle::SharedLedger{ledger}});
  CHECK(left_out == std::vector{"the ledger's lines"s});
  const auto shared = cycle::decode_notes(text).value().ledger.value();
  CHECK((!shared.has_lines && shared.ledger.accounts.at("cloud").since == 7));
}

}  // namespace
}  // namespace glidepath::testing
