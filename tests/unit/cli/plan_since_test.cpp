#include <doctest/doctest.h>

#include "cli/plan/diff_text.hpp"
#include "cli/plan/recorded_cycles.hpp"
#include "cycle/decide.hpp"
#include "support/pool_fixture.hpp"
#include "unit/stage/fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

constexpr std::string_view by_site = "match: 'stringListMember(entry.Site, job.Sites)'";

config::ConfigPtr with_group(std::string_view keys, std::string_view top = "") {
  return config_with(fmt::format("{}\ngroups: {{main: {{{}}}}}", top, keys));
}

/// A service that records a cycle each minute, of entries A and B.
struct RecordingService {
  config::ConfigPtr running = with_group(by_site);
  TempDir folder;
  records::RecordStore store = records::RecordStore::open(folder.path()).value();
  PoolFixture pool;
  safety::Gate gate;
  GroupMemory memory;
  Count number = 0;
  UnixTime began = 100000, time = began;

  RecordingService() {
    gate.watch(safety::Health{}, Instant{});
    for (const auto* entry : {"A", "B"}) pool.add_entry(entry, "GLIDEIN_CPUS = 1");
    pool.add_jobs(300, R"(Sites = "A"; Owner = "ann")");
  }

  void run(int cycles) {
    for (; cycles > 0; --cycles, time += 60) {
      const Now now{Instant{} + Seconds{time}, time};
      cycle::Cycle cycle{
          ++number,
          std::make_shared<cycle::CycleInput>(cycle::Setup{running, nullptr}, pool.snapshot(*running),
                                              Orders{}, now, now.instant),
          {memory},
          gate,
          now.instant,
          nullptr};
      cycle.decisions = records::replay(cycle);
      const auto& decided = cycle.decisions->groups.front();
      memory = cycle::memory_after(*decided.plan, *decided.group, cycle.input->snapshot);
      REQUIRE(store.add(records::encode(records::summary_of(cycle), cycle), false, 1U << 30U));
    }
  }

  [[nodiscard]] cli::RecordedCycles put(const config::ConfigPtr& planned) const {
    return cli::compare_with_records(store, {running, planned, began, time});
  }

  static std::string text_of(const cli::RecordedCycles& found) {
    return fmt::to_string(fmt::join(cli::diff_text({.since = found}, true, 500), "\n"));
  }
};

}  // namespace

TEST_CASE_FIXTURE(RecordingService, "the service's own file differs in no recorded cycle") {
  SUBCASE("under classic") {}
  SUBCASE("under packing") { running = with_group(by_site, "policy: packing"); }
  for (int round = 0; round < 4; ++round) {
    run(15);
    pool.add_jobs(40, R"(Sites = "B")");
    pool.add_pilots(1, "A");
  }
  const auto found = put(running);
  CHECK(found.compared == 60);
  CHECK(found.differing == 0);
  CHECK(found.recorded.idle > 0);
  CHECK((found.jobs.empty() && found.unrecorded.empty() && found.gaps.empty() && !found.sampled));
  CHECK(text_of(found) == Has{"Other requests would have brought other pilots"});
}

TEST_CASE_FIXTURE(RecordingService, "recorded cycles show a limit that binds no longer") {
  run(3);
  pool.jobs["s1"].clear();
  run(3);
  const auto found = put(with_group(fmt::format("{}, idle_glideins_per_entry: {{max: 4}}", by_site)));
  CHECK(found.differing == 3);
  REQUIRE(found.requests.size() == 1);
  CHECK(found.requests[0].entry == "A@g@f");
  CHECK(found.requests[0].differing_cycles == 3);
  CHECK(found.requests[0].planned.idle == 2);
}

TEST_CASE_FIXTURE(RecordingService, "the policy's memory goes from one recorded cycle to the next") {
  pool.add_pilot_counts("A", 5, 0);
  run(12);
  // The recorded memory has no cycle without idle jobs at A, so only one that is carried on reaches `wait`.
  const auto removing = [&](int wait) {
    const auto found =
        put(with_group(fmt::format("match: 'false', removal: {{type: idle, wait: {}}}", wait)));
    return std::ranges::find(found.requests, "A@g@f", &cli::RecordedRow::entry)->planned.removing * 12;
  };
  CHECK(removing(1) - removing(4) == doctest::Approx(3));
}

TEST_CASE_FIXTURE(RecordingService, "no policy learns from requests that were never sent") {
  running = with_group("match: 'false && isUndefined(job.Sites)'");
  pool.add_pilot_counts("A", 0, 0);
  run(1);
  const auto planned = with_group(by_site, "policy: packing");
  const auto at_first = put(planned).planned.idle;
  CHECK(at_first > 1);
  run(120);
  CHECK(put(planned).planned.idle == doctest::Approx(at_first));
}

TEST_CASE_FIXTURE(RecordingService, "what was not recorded is named, and never taken for undefined") {
  run(2);
  time += 3600;
  run(2);
  const auto unread = put(with_group("match: 'job.Project == entry.GlideinConfigX'"));
  CHECK((unread.compared == 0 && unread.requests.empty() && unread.jobs.empty()));
  CHECK(text_of(unread) == Has{"The file could be put to none."});
  CHECK(text_of(unread) ==
        Has{"In 4 cycles, group main is left as it was, for lack of entry.GlideinConfigX, job.Project."});
  CHECK(text_of(unread) ==
        Has{"No cycle is recorded for 1h1m, from 1970-01-02T03:47:40Z to 1970-01-02T04:48:40Z."});

  folder.write("records/000000002.record", "damaged");
  const auto wider = text_of(put(with_group(
      fmt::format(
          "{}, schedds: s3, factories: {{collector: g, identity: a@g, my_identity: b@g, token_dir: t}}",
          by_site),
      "policy: packing\ninterval: 30s")));
  for (const auto* words :
       {"In 3 cycles, schedd s3 was not read.", "Factory g was not read", "Requirements were not read",
        "the policy goes without", "In 1 cycle, the record cannot be read", "not at the file's"})
    CHECK(wider == Has{words});

  pool.jobs.clear();
  run(1);
  CHECK(text_of(put(running)) == Has{"In 1 cycle, a source gave no answer"});

  began = time;
  CHECK(text_of(put(running)) == Has{"No cycle is recorded since"});
}

TEST_CASE_FIXTURE(RecordingService, "records that would take too long are sampled evenly") {
  run(100);
  pool.jobs["s1"].clear();
  run(100);
  Instant fake_time;  // Each run of cycles takes three seconds.
  const auto found = cli::compare_with_records(
      store, {.running = running,
              .planned = with_group(fmt::format("{}, idle_glideins_per_entry: {{max: 4}}", by_site)),
              .from = began,
              .until = time,
              .clock = [&] { return fake_time += Seconds{3}; }});
  CHECK(found.records == 200);
  CHECK(found.compared == 50);
  CHECK(found.differing == 25);
  CHECK(text_of(found) == Has{"The file was put to 50, spread evenly since all would take too long"});
}

TEST_CASE_FIXTURE(RecordingService,
                  "a file's effect on jobs says how many, whose and why, in its worst cycle") {
  using enum cli::JobChange::Effect;
  pool.add_jobs(9, R"(Sites = "C"; Owner = "eve")");
  pool.add_jobs(20, R"(Sites = "A,B"; Owner = "bob")", "s2");
  run(1);
  pool.add_jobs(50, R"(Sites = "A"; Owner = "bob")");
  run(1);
  const auto effects = [&](const config::ConfigPtr& planned) {
    std::map<cli::JobChange::Effect, Count> most;
    for (const auto& each : put(planned).jobs) most[each.effect] = each.most;
    return most;
  };
  using Most = std::map<cli::JobChange::Effect, Count>;

  const auto only_b = with_group(fmt::format(R"({}, entries: 'Site == "B"')", by_site));
  CHECK(effects(only_b) == Most{{lose_all_entries, 350}});
  CHECK(text_of(put(only_b)) == Has{"In 2 cycles, jobs would have had no entry left; the most were 350 at "
                                    "1970-01-02T03:47:40Z (record 2):\n  350 of ann (300), bob (50): "});
  CHECK(effects(with_group("")) == Most{{gain_entries, 9}});
  const auto a_is_down = with_group(by_site, "downtimes: [{entry: A, reason: repairs}]");
  CHECK(effects(a_is_down) == Most{{held_back, 350}});
  CHECK(text_of(put(a_is_down)) == Has{"repairs"});

  const auto without_s2 = std::make_shared<config::Config>(*running);
  without_s2->groups.front().schedds.names = {"s1"};
  CHECK(text_of(put(without_s2)) == Has{"20 of bob: no group reads schedd s2"});

  began = time;
  const auto usual = std::exchange(running, without_s2);
  pool.jobs.erase("s2");
  run(1);
  CHECK(effects(usual).empty());  // The record has no job of s2.
}
