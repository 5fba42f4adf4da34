#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "demand/match_index.hpp"
#include "support/plain_matching.hpp"
#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

/// Pools in which any attribute may be missing or of the wrong type, and matches of any logic.
struct Dice {
  std::mt19937 random;

  int draw(int most) { return static_cast<int>(random() % static_cast<unsigned>(most + 1)); }
  std::string pick(const std::vector<std::string>& choices) { return choices[random() % choices.size()]; }

  std::string mostly(std::string usual) {
    return draw(5) > 0 ? usual
                       : pick({"undefined", R"("Undefined")", R"("")", "7", "0.5", "true", R"("e3")", "{1}",
                               "error"});
  }

  std::string match(int depth) {
    if (depth == 0 || draw(4) == 0) {
      return pick({"stringListMember(entry.Site, job.Sites)",
                   R"(stringListIMember(entry.Site, job.Sites, ","))",
                   R"(stringListMember(toUpper(entry.Site), strcat(job.Sites, ",E1"), job.Marks))",
                   "stringListMember(job.Marks, entry.Site)",
                   "stringListMember(entry.Site, strcat(job.Sites, entry.Site))",
                   R"(identicalMember(entry.Site, split(job.Sites, ",")))",
                   "identicalMember(entry.Site, split(job.Sites, job.Marks))", "isUndefined(job.Sites)",
                   "job.Memory <= entry.Memory", "entry.Memory", "job.Memory", "job.Memory > 1", "entry.Site",
                   "entry.Memory =?= 2", "true", "undefined", "(job.Memory ?: entry.Memory)"});
    }
    const std::array parts{match(depth - 1), match(depth - 1), match(depth - 1)};
    return fmt::format(fmt::runtime(pick({"({0} && {1})", "({0} && {1})", "({0} || {1})", "({0} || {1})",
                                          "!({0})", "({0} ? {1} : {2})", "ifThenElse({0}, {1}, {2})"})),
                       parts[0], parts[1], parts[2]);
  }

  void add_entry(PoolFixture& pool) {
    const auto name = fmt::format("E{}", pool.entries.size());
    pool.add_entry(name, fmt::format("Site = {}; Memory = {}; GLIDEIN_CPUS = {}", mostly('"' + name + '"'),
                                     mostly(std::to_string(draw(3))), 1 << draw(2)));
    pool.add_slots(draw(1), name, R"(State = "Claimed"; Activity = "Busy")");
  }

  void add_jobs(PoolFixture& pool) {
    std::string sites;
    for (int left = draw(6); left > 0; --left)
      sites += fmt::format("{}{}{}", pick({"E", "E", "e"}), draw(20), pick({",", ", ", " "}));
    pool.add_jobs(
        1 + draw(3),
        fmt::format(R"(Sites = {}; Memory = {}; Marks = {}; Universe = {}; RequestCpus = {}; JobStatus = {};
                                 RemoteHost = "glidein_{}@node"; EnteredCurrentStatus = 0; ServerTime = {})",
                    mostly('"' + sites + '"'), mostly(std::to_string(draw(3))), mostly(R"(",")"), mostly("5"),
                    draw(20) > 0 ? std::to_string(1 << draw(2)) : "{2}", 1 + draw(1), draw(8), draw(5000)),
        pick({"s1", "s2"}));
  }
};

std::string figures_of(const demand::Matching& matching) {
  auto text = fmt::format("{} {} {}\n", matching.totals.counts.idle, matching.totals.counts.running,
                          matching.totals.unmatched_idle);
  for (const auto& each : matching.by_candidate) {
    for (const auto* share : {&each.idle, &each.old}) {
      text += fmt::format("{} {} {} {} ", share->jobs(), share->jobs_only_here(), share->proportional(),
                          share->pilots(each.cpus_per_pilot));
    }
    text += fmt::format("{} {} {} {} {} {} {}\n", each.idle_1h, each.idle_on_curbed_schedds, each.running,
                        each.running_here, each.pilots_running_jobs, each.shapes_in_error.empty(),
                        each.skipped_job.empty());
  }
  return text;
}

bool warns(const GroupPlan& plan, std::string_view words) {
  return std::ranges::any_of(plan.warnings,
                             [&](const Warning& warning) { return warning.text.contains(words); });
}

}  // namespace

TEST_CASE("property: sieving, with what it remembers, agrees with evaluating every pair") {
  Count matched = 0;
  Count in_error = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    Dice dice{std::mt19937(seed)};
    const auto match = dice.match(3);
    CAPTURE(seed);
    CAPTURE(match);
    const auto config =
        config_with(fmt::format("groups: {{main: {{jobs: Universe == 5, match: '{}'}}}}", match));
    PoolFixture pool;
    if (dice.draw(3) == 0) pool.add_schedd_ad("s2", "CurbMatchmaking = true");
    for (int left = 1 + dice.draw(24); left > 0; --left) dice.add_entry(pool);
    demand::MatchCache cache;
    for (int cycle = 0; cycle < 3; ++cycle) {
      for (int left = dice.draw(5); left > 0; --left) dice.add_jobs(pool);
      if (dice.draw(2) == 0) pool.entries.front().set("Memory", Count{dice.draw(3)});
      if (dice.draw(3) == 0) dice.add_entry(pool);
      const auto snapshot = pool.snapshot(*config);
      std::vector<demand::Candidate> candidates;
      for (const auto& entry : snapshot.factories.at("f")->entries)
        candidates.push_back({entry, dice.draw(9) > 0});

      const auto sieved = demand::match_jobs(config->groups.front(), snapshot, candidates, &cache);
      REQUIRE(figures_of(sieved) == figures_of(match_plainly(config->groups.front(), snapshot, candidates)));
      for (const auto& each : sieved.by_candidate) {
        matched += each.shapes;
        in_error += std::ssize(each.shapes_in_error);
      }
    }
  }
  CHECK(matched > 1000);
  CHECK(in_error > 1000);
}

TEST_CASE("a match that reads the clock sees the cycle's time, and is not remembered across cycles") {
  for (const auto* clock : {"time()", "CurrentTime"}) {
    const auto config = config_with(fmt::format(
        R"(groups: {{main: {{match: '{} < job.Deadline && job.MyCurrentTime =?= undefined && size("time() \" CurrentTime") == 20'}}}})",
        clock));
    PoolFixture pool;
    pool.add_entry("A");
    pool.add_jobs(3, "Deadline = 2000");
    const auto snapshot = pool.snapshot(*config);
    demand::MatchCache cache;
    const auto matching_at = [&](UnixTime now) {
      const Orders none;
      const auto plan =
          demand::plan_group({*config, config->groups.front(), snapshot, none, now, &cache}, {});
      return plan.entries.at(0).counts->jobs.idle.jobs();
    };
    CHECK(matching_at(1999) == 3);
    CHECK(matching_at(2000) == 0);
  }
}

TEST_CASE("the plan names the entries that lack an attribute, and a match that errs everywhere") {
  const auto config = config_with("groups: {main: {match: entry.Memory > 1 && job.Memory <= entry.Memory}}");
  PoolFixture pool;
  pool.add_entry("A", R"(Memory = "4096")");
  pool.add_entry("B", R"(Memory = "2048")");
  CHECK(warns(plan_of(*config, pool.snapshot(*config)),
              "error at every entry for a job that sets no attribute"));
  pool.add_jobs(1, "Memory = 1");
  CHECK(warns(plan_of(*config, pool.snapshot(*config)), "error for job 1.0 on s1 at every entry"));

  pool.add_entry("C");
  const auto plan = plan_of(*config, pool.snapshot(*config));
  CHECK_FALSE(warns(plan, "every entry"));
  CHECK(warns(plan, "entry.Memory, which 1 of 3 entries lack: C"));
  CHECK(plan.entries.at(0).lacks.empty());
  CHECK(plan.entries.at(2).lacks == std::vector<std::string>{"Memory"});
}

TEST_CASE("R10: a break among more shapes in error than are told apart is still a break") {
  const auto config = config_with("groups: {main: {match: job.Memory <= entry.Memory}}");
  PoolFixture pool;
  pool.add_entry("A", "Memory = 8");
  for (int shape = 0; shape < 200; ++shape) pool.add_jobs(1, fmt::format(R"(Memory = "{}")", shape));
  GroupMemory memory;
  const auto broke = [&] {
    const auto plan = plan_of(*config, pool.snapshot(*config), memory);
    memory = plan.memory;
    return plan.entries.at(0).counts->match_broke;
  };
  CHECK_FALSE(broke());
  pool.add_jobs(1, "Memory = 1");
  CHECK_FALSE(broke());
  CHECK(memory.entries.begin()->second.shapes_in_error.size() == most_shapes_in_error + 1);

  pool.jobs["s1"].back().set("Memory", "one"s);
  CHECK(broke());
  pool.jobs["s1"].erase(pool.jobs["s1"].begin(), pool.jobs["s1"].end() - 1);
  CHECK(broke());
}
