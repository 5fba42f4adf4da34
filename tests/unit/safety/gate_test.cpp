#include "safety/gate.hpp"

#include <doctest/doctest.h>

#include "publish/lease.hpp"
#include "safety/known_schedds.hpp"
#include "unit/safety/bench.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using namespace std::chrono_literals;

TEST_CASE("R1: any failure blocks all removal, and so does a source that has not answered") {
  Bench bench;
  REQUIRE(bench.cycle() == "IDLE IDLE");
  SUBCASE("failure") {
    bench.health.fail(factory, refused, {});
    CHECK(bench.cycle(1h) == "NO NO");
    CHECK(bench.why_closed() == "source_failed");
  }
  SUBCASE("no answer") {
    bench.health.expect({s1, factory, {Kind::schedd, "new"}});
    CHECK(bench.cycle(1h) == "NO NO");
    CHECK(bench.why_closed() == "no_answer_yet");
  }
  SUBCASE("ignored") {
    bench.health.fail(s1, refused, {});
    bench.health.ignore({{SourceId::Kind::schedd, "s1"}});
    CHECK(bench.cycle() == "IDLE IDLE");
  }
}

TEST_CASE("R2 and R4: the briefest failure revokes at once, and trust is earned afresh") {
  Bench bench;
  bench.health.fail(s1, refused, {});
  CHECK(bench.gate.watch(bench.health, bench.now));
  CHECK_FALSE(bench.gate.watch(bench.health, bench.now));
  bench.answer(s1);
  CHECK(bench.cycle(10min - 1s) == "NO NO");
  CHECK(bench.why_closed() == "settling");
  CHECK(bench.cycle(1s) == "IDLE IDLE");
}

TEST_CASE("R5: a removal is a lease from the oldest answer, by the Factory's clock") {
  Bench bench;
  bench.cycle();
  const auto& permit = bench.decided.at(0).permit;
  const publish::RemoteClock clock{.said = 5000, .heard = bench.now - 500ms};
  CHECK(publish::removal_value(permit, true, clock, bench.now).literal() ==
        R"(ifThenElse(time() < 5280, "IDLE", "NO"))");
  CHECK(publish::removal_value(permit, true, std::nullopt, bench.now).string() == "NO");
  CHECK(publish::removal_value(permit, false, std::nullopt, bench.now).string() == "IDLE");
  CHECK(publish::removal_value(permit, false, std::nullopt, bench.now + 280s).string() == "NO");
  CHECK(publish::removal_value(std::nullopt, true, clock, bench.now).string() == "NO");
}

TEST_CASE("R6: an automatic ALL goes out as IDLE with the configured margin") {
  Bench bench("type: 'no'");
  bench.pool.add_pilot_counts("A", 4, 0);
  for (int i = 0; i < 10; ++i) bench.cycle();
  CHECK(bench.cycle() == "IDLE(all_automatic) IDLE(all_automatic)");
  CHECK(bench.decided.at(0).margin == 3);
}

TEST_CASE("R6: a configured ALL needs every pilot in view and out of work") {
  Bench bench("type: all, track_requests: true");
  bench.pool.add_pilot_counts("A", 4, 2);
  bench.pool.add_slots(1, "A");
  CHECK(bench.cycle() == "IDLE(all_unseen) IDLE(all_unseen)");
  bench.pool.add_slots(1, "A");
  CHECK(bench.cycle() == "ALL IDLE(all_unseen)");
  SUBCASE("busy") {
    bench.pool.add_slots(1, "A", R"(State = "Claimed"; Activity = "Suspended")");
    CHECK(bench.cycle().starts_with("IDLE(all_busy)"));
  }
  SUBCASE("ignored schedd") {
    bench.health.ignore({{SourceId::Kind::schedd, "s1"}});
    CHECK(bench.cycle().starts_with("IDLE(all_ignored)"));
  }
}

TEST_CASE("R6: a pilot of several nodes is one of the Factory's jobs") {
  Bench bench("type: all, track_requests: true");
  bench.pool.add_pilot_counts("A", 4, 2);
  SUBCASE("by its number") {
    bench.pool.add_slots(4, "A", R"(GLIDEIN_Schedd = "q1@f"; GLIDEIN_ClusterId = 7; GLIDEIN_ProcId = 0)");
    CHECK(bench.cycle().starts_with("IDLE(all_unseen)"));
    bench.pool.add_slots(1, "A", R"(GLIDEIN_Schedd = "q2@f"; GLIDEIN_ClusterId = 7; GLIDEIN_ProcId = 0)");
  }
  SUBCASE("or, with no number, by the entry's nodes") {
    bench.pool.entries.front().set("GLIDEIN_NODES", Count{4});
    bench.pool.add_slots(7, "A");
    CHECK(bench.cycle().starts_with("IDLE(all_unseen)"));
    bench.pool.add_slots(1, "A");
  }
  CHECK(bench.cycle().starts_with("ALL "));
}

TEST_CASE("R8: a discovered schedd is expected until it has been seen missing for long enough") {
  const auto config = config_with("schedds: all\ngroups: {main: {}}");
  PoolFixture pool;
  pool.add_schedd_ad("found");
  safety::KnownSchedds known_schedds;
  known_schedds.update(*pool.snapshot(*config).pool, *config, {});

  const auto empty = PoolFixture().snapshot(*config).pool;
  CHECK(known_schedds.update(*empty, *config, Instant{} + 5h).empty());
  CHECK(known_schedds.update(*empty, *config, Instant{} + 6h - 1s).empty());
  CHECK(known_schedds.expected(*config) == std::set{"found"s, "s1"s, "s2"s});
  CHECK(known_schedds.update(*empty, *config, Instant{} + 6h) == std::vector{"found"s});
  CHECK(known_schedds.expected(*config) == std::set{"s1"s, "s2"s});
}

TEST_CASE("R8: an excluded schedd is not expected, and the lack of an ad excludes none") {
  auto head = std::string(config_head) + "schedds: all\ngroups: {main: {}}";
  const auto config = config_from(head.insert(head.find("collectors"), "exclude_schedds: Ours isnt true, "));
  PoolFixture pool;
  pool.add_schedd_ad("ours", "Ours = true");
  pool.add_schedd_ad("theirs");
  safety::KnownSchedds known_schedds;
  known_schedds.update(*pool.snapshot(*config).pool, *config, {});
  known_schedds.update(*PoolFixture().snapshot(*config).pool, *config, {});
  CHECK(known_schedds.expected(*config) == std::set{"ours"s, "s1"s, "s2"s});
}

TEST_CASE("R8: a schedd whose name cannot be read is still expected") {
  const auto config = config_with("schedds: all\ngroups: {main: {}}");
  PoolFixture pool;
  pool.add_schedd_ad("bad\xff");
  safety::KnownSchedds known_schedds;
  known_schedds.update(*pool.snapshot(*config).pool, *config, {});
  CHECK(known_schedds.expected(*config).contains("bad\\xff"));
}

TEST_CASE("R9: a collapse is believed only after the settle time") {
  Bench bench;
  bench.pool.add_jobs(199, R"(Site = "C"; Memory = 1)");
  bench.pool.add_slots(150, "A");
  REQUIRE(bench.cycle() == "IDLE IDLE");
  SUBCASE("a fall of under 100 is none") {
    bench.pool.collector_ads.resize(51);
    CHECK(bench.cycle() == "IDLE IDLE");
  }
  SUBCASE("over half and at least 100") {
    SUBCASE("jobs") { bench.pool.jobs["s1"].resize(99); }
    SUBCASE("slots") { bench.pool.collector_ads.resize(50); }
    CHECK(bench.cycle() == "NO(collapse) NO(collapse)");
    CHECK(bench.cycle(10min - 1s) == "NO(collapse) NO(collapse)");
    CHECK(bench.cycle(1s) == "IDLE IDLE");
  }
}

TEST_CASE("R10: doubt about one entry spares that entry") {
  Bench bench;
  auto& pool = bench.pool;
  SUBCASE("pilots that the pool does not show") {
    pool.add_pilot_counts("A", 0, 5);
    pool.add_pilot_counts("B", 4, 4);
    CHECK(bench.cycle() == "NO(pilots_unseen) IDLE");
  }
  SUBCASE("jobs on a curbed schedd") {
    pool.add_schedd_ad("s1", "CurbMatchmaking = true");
    pool.add_jobs(1, R"(Site = "B"; Memory = 1)");
    CHECK(bench.cycle() == "IDLE NO(curbed_schedd)");
  }
  SUBCASE("an odd job, where its readable attributes allow") {
    SUBCASE("list of cores") { pool.add_jobs(1, R"(Site = "A"; Memory = 1; RequestCpus = {1, 2})"); }
    SUBCASE("list of memory") { pool.add_jobs(1, R"(Site = "A"; Memory = {1, 2})"); }
    SUBCASE("not UTF-8") { pool.add_jobs(1, "Site = \"A\"; Memory = \"\xff\""); }
    CHECK(bench.cycle() == "NO(skipped_ad) IDLE");
  }
  SUBCASE("an odd job that could go anywhere") {
    pool.add_jobs(1, "Memory = 1");
    pool.jobs["s1"].back().set("Site", "A\nB"s);
    CHECK(bench.cycle() == "NO(skipped_ad) NO(skipped_ad)");
  }
  SUBCASE("an odd entry") {
    pool.add_jobs(1, R"(Site = "A"; Memory = 1)");
    pool.entries.front().set("Memory", Value::Source{"{8}"});
    CHECK(bench.cycle() == "NO(skipped_ad) IDLE");
  }
  SUBCASE("an odd count of pilots") {
    pool.add_pilot_counts("A", 0, 8);
    pool.client_status.back().erase("GlideinMonitorStatusIdle");
    CHECK(bench.cycle() == "NO(skipped_ad) IDLE");
  }
  SUBCASE("a slot that names no client") {
    pool.add_slots(1, "A", "GLIDECLIENT_Name = undefined");
    CHECK(bench.cycle() == "NO(skipped_ad) IDLE");
  }
  SUBCASE("an odd slot") {
    pool.add_slots(1, "B", "Cpus = {1}");
    pool.add_slots(1, "A", R"(Cpus = {1}; GLIDECLIENT_Name = "other.main")");
    CHECK(bench.cycle() == "IDLE NO(skipped_ad)");
    pool.add_slots(1, "A", "GLIDEIN_Entry_Name = undefined");
    CHECK(bench.cycle() == "NO(skipped_ad) NO(skipped_ad)");
  }
}

TEST_CASE("R10: a waiting job whose size cannot be read spares the entries that it matches") {
  Bench bench;
  bench.config = config_with(
      "policy: packing\nsafety: {removal_budget: 100%}\n"
      "groups: {main: {match: entry.Site == job.Site}}");
  bench.queued(50, 50);
  bench.pool.add_jobs(3, R"(Site = "A"; RequestCpus = 1)");
  REQUIRE(bench.cycle() == "IDLE IDLE");
  for (const auto* attribute : {"RequestMemory", "RequestGPUs", "RequestDisk"}) {
    auto& job = bench.pool.jobs["s1"].back();
    job.set(attribute, "\x1a"s);
    CHECK(bench.cycle() == "NO(skipped_ad) IDLE");
    CHECK(bench.decided.at(0).idle == 3);
    job.erase(attribute);
  }
}

TEST_CASE("R10: a group that takes no waiting job, for lack of an attribute, removes nothing") {
  Bench bench;
  const auto with = [&](const std::string& key, const std::string& expression) {
    bench.config = config_with(
        fmt::format("policy: packing\nsafety: {{removal_budget: 100%}}\ngroups: {{main: {{{}: '{}'}}}}", key,
                    expression));
    return bench.cycle();
  };
  const std::string spared = "NO(missing_attribute) NO(missing_attribute)";
  bench.queued(50, 50);
  CHECK(with("jobs", "JobUniverce == 5") == "IDLE IDLE");  // No job waits.
  bench.pool.add_jobs(9, R"(JobUniverse = 5; DESIRED_Sites = "C")");

  CHECK(with("jobs", "JobUniverce == 5") == spared);
  CHECK(bench.decisions.groups[0].plan->warnings.at(0).text.contains("JobUniverce"));
  CHECK(with("jobs", "JobUniverse == 5 && MY.Universe =?= 5") == spared);
  CHECK(with("match", "stringListMember(entry.Site, job.DESIRED_Site)") == spared);
  CHECK(with("match", R"(stringListMember(entry.Site, job.DESIRED_Site ?: ""))") == spared);
  CHECK(with("match", "stringListMember(entry.Sight, job.DESIRED_Sites)") == spared);

  // These turn the jobs away for what they do say.
  CHECK(with("jobs", "JobUniverse == 7 && NoPilots =!= true") == "IDLE IDLE");
  CHECK(with("match", "stringListMember(entry.Site, job.DESIRED_Sites)") == "IDLE IDLE");
  CHECK(with("match", R"((isUndefined(job.Avoid) || job.Avoid != entry.Site) && entry.Site == "C")") ==
        "IDLE IDLE");

  SUBCASE("a group for GPU jobs, while only others wait") {
    CHECK(with("match: job.RequestGPUs <= 4, jobs", "(RequestGPUs ?: 0) > 0") == "IDLE IDLE");
    CHECK(with("jobs", "RequestGPUs > 0") == spared);
  }
  SUBCASE("a mark that jobs may lack is no misspelling once a job has had it") {
    CHECK(with("jobs", "WantPilots =?= true") == spared);
    bench.pool.add_jobs(1, "WantPilots = true");
    bench.cycle();
    bench.pool.jobs["s1"].pop_back();
    CHECK(bench.cycle() == "IDLE IDLE");
    CHECK(with("jobs", "WantPilots") == spared);
  }
}

TEST_CASE("R10: an error spares an entry only if the jobs used to match it") {
  Bench bench;
  auto& pool = bench.pool;
  pool.add_jobs(1, R"(Site = "A"; Memory = 1)");
  REQUIRE(bench.cycle() == "IDLE IDLE");
  SUBCASE("the entry changes") {
    pool.entries.front().set("Memory", "8"s);
    CHECK(bench.cycle() == "NO(match_error) IDLE");
    bench.memory.shapes.reset();  // As after a restart.
    CHECK(bench.cycle(1h) == "NO(match_error) IDLE");
    pool.jobs["s1"].clear();
    CHECK(bench.cycle() == "IDLE IDLE");
  }
  SUBCASE("the job is edited") {
    pool.jobs["s1"].front().set("Memory", "1"s);
    CHECK(bench.cycle() == "NO(match_error) IDLE");
  }
  SUBCASE("undefined is a plain mismatch") {
    pool.entries.front().erase("Memory");
    CHECK(bench.cycle() == "IDLE IDLE");
  }
  SUBCASE("a job that never matched") {
    pool.add_jobs(1, R"(Site = "A"; Memory = "lots")");
    CHECK(bench.cycle() == "IDLE IDLE");
  }
}

TEST_CASE("R11: one entry at a time begins removing, longest waiting first") {
  Bench bench("type: idle, track_requests: true", "10%");
  bench.pool.add_entry("C");
  bench.pool.add_pilot_counts("C", 0, 0);
  CHECK(bench.cycle() == "IDLE NO(budget) NO(no_surplus)");
  bench.pool.add_entry("AA");
  CHECK(bench.cycle(10min - 1s) == "IDLE NO(budget) NO(budget) NO(no_surplus)");
  CHECK(bench.cycle(1s) == "IDLE NO(budget) IDLE NO(no_surplus)");

  bench.health.fail(s1, refused, {});
  CHECK(bench.cycle() == "NO NO NO NO");
  bench.answer(s1);
  bench.pool.add_entry("D");
  CHECK(bench.cycle(10min) == "IDLE IDLE IDLE NO(no_surplus) NO(budget)");
}

TEST_CASE("R11: a turn ends after the settle time without a surplus, although tracking always proposes") {
  Bench bench("type: idle, track_requests: true", "10%");
  bench.queued(9, 9);
  REQUIRE(bench.cycle() == "IDLE NO(budget)");
  REQUIRE(bench.cycle(10min) == "IDLE IDLE");
  bench.queued(0, 0);
  REQUIRE(bench.cycle(10min) == "NO(no_surplus) NO(no_surplus)");
  SUBCASE("not before") {
    bench.cycle(10min - 1s);
    bench.queued(9, 9);
    CHECK(bench.cycle() == "IDLE IDLE");
  }
  SUBCASE("not in a block") {
    bench.health.fail(s1, refused, {});
    bench.cycle(1h);
    bench.answer(s1);
    bench.cycle();
    bench.queued(9, 9);
    CHECK(bench.cycle(10min) == "IDLE IDLE");
  }
  SUBCASE("but then") {
    bench.cycle(10min);
    bench.queued(9, 9);
    CHECK(bench.cycle() == "IDLE NO(budget)");
  }
}

TEST_CASE("R11: a turn covers about the surplus for which it was given") {
  Bench bench("type: idle, track_requests: true", "10%");
  bench.queued(3 + 1, 3 + 1);
  REQUIRE(bench.cycle() == "IDLE NO(budget)");
  REQUIRE(bench.cycle(10min) == "IDLE IDLE");
  bench.queued(3 + 4, 3 + 4);
  CHECK(bench.cycle(10min) == "IDLE IDLE");
  bench.queued(100, 100);
  CHECK(bench.cycle() == "IDLE NO(budget)");
  REQUIRE(bench.cycle(10min) == "IDLE IDLE");

  SUBCASE("a short dip leaves it whole") {
    bench.queued(3 + 1, 3 + 1);
    bench.cycle(10min);
    bench.cycle(10min - 1s);
    bench.queued(190, 190);
    CHECK(bench.cycle() == "IDLE IDLE");
  }
  SUBCASE("a trickle does not keep a large turn alive") {
    bench.queued(3 + 1, 3 + 1);
    bench.cycle(10min);
    bench.cycle(10min);
    bench.queued(100, 100);
    CHECK(bench.cycle() == "IDLE NO(budget)");
  }
}

TEST_CASE("R11: a collapse ends the group's turns") {
  Bench bench("type: idle, track_requests: true", "10%");
  bench.pool.add_jobs(200, R"(Site = "C"; Memory = 1)");
  bench.cycle();
  REQUIRE(bench.cycle(10min) == "IDLE IDLE");
  bench.pool.jobs["s1"].clear();
  REQUIRE(bench.cycle() == "NO(collapse) NO(collapse)");
  CHECK(bench.cycle(10min) == "IDLE NO(budget)");
}

TEST_CASE("R11 and R12: a sibling group has turns of its own, and the margin covers its queued pilots") {
  const auto group = [](const char* name, const char* security_class) {
    return fmt::format(
        "{}: {{removal: {{type: idle, track_requests: true, margin: 3}}, credentials: {{type: scitoken, "
        "file: t, security_class: {}}}}}, ",
        name, security_class);
  };
  Bench bench;
  bench.config =
      config_with("groups: {" + group("main", "x") + group("same", "x") + group("apart", "y") + "}");
  bench.queued(4, 0);
  for (const auto* sibling : {"vo.same", "vo.apart"}) {
    bench.pool.add_pilot_counts("A", 20, 0);
    bench.pool.client_status.back().set("ReqClientName", std::string(sibling));
    bench.pool.client_status.back().set("Name", "A@g@f@"s + sibling);
  }
  CHECK(bench.cycle() == "NO(budget) NO(no_surplus)");
  CHECK(bench.decisions.totals().removing == 1);
  for (int turn = 0; turn < 4; ++turn) bench.cycle(10min);
  CHECK(bench.cycle() == "IDLE NO(no_surplus)");
  CHECK(bench.decided.at(0).margin == 3 + 20);

  // With no counts yet, the sibling is taken to have queued what it asks for.
  bench.pool.client_status.clear();
  bench.pool.add_jobs(12);
  bench.cycle();
  CHECK(bench.decided.at(0).margin == 3 + 2);
}

TEST_CASE("R12: a removal needs queued pilots beyond the request and the margin") {
  Bench bench;
  bench.pool.add_jobs(12, R"(Site = "A"; Memory = 1)");
  bench.queued(4 + 3, 3);
  CHECK(bench.cycle() == "NO(no_surplus) NO(no_surplus)");
  REQUIRE(bench.decided.at(0).idle == 4);
  bench.queued(4 + 3 + 1, 3 + 1);
  CHECK(bench.cycle() == "IDLE IDLE");
}

TEST_CASE("a drain obeys failures, and skips settling, doubts and the budget") {
  Bench bench("type: disable", "10%");
  bench.orders.drains.push_back({.scope = {}, .level = Removal::all, .end = {}});
  bench.pool.add_pilot_counts("A", 0, 9);
  bench.pool.add_slots(1, "B", R"(State = "Claimed"; Activity = "Busy")");
  bench.health.fail(s1, refused, {});
  CHECK(bench.cycle() == "NO NO");
  bench.answer(s1);
  CHECK(bench.cycle() == "ALL ALL");
}

TEST_CASE("backoff grows, varies, and stays within five intervals") {
  std::mt19937_64 random(1);
  std::set<Duration> drawn;
  for (int failures = 1; failures < 100; ++failures) drawn.insert(safety::backoff(failures, 60s, random));
  CHECK(drawn.size() == 99);
  CHECK(*drawn.begin() <= 60s);
  CHECK(*drawn.rbegin() > 280s);
  CHECK(*drawn.rbegin() <= 300s);
}
