#include <doctest/doctest.h>

#include <ctime>

#include "unit/demand/packing_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

const std::string needs_cvmfs =
    "Requirements = (TARGET.HAS_CVMFS =?= true) && (TARGET.Memory >= RequestMemory);";

void add_three_entries(Packing& at, const std::string& only_c = "") {
  for (const auto* name : {"A", "B", "C"})
    at.pool.add_entry(
        name, fmt::format(R"({}GLIDEIN_Site = "{}"; {})", eight_cores, name, *name == 'C' ? only_c : ""));
}

}  // namespace

TEST_CASE("matchmaking: a free slot counts only if it is alive and the two accept each other") {
  const auto is_counted = [](const std::string& job, const std::string& slot, const std::string& group = "") {
    Packing at(group);
    at.pool.add_entry("A", eight_cores);
    at.pool.add_schedd_ad("s1", "LastHeardFrom = 1000050");
    at.pool.add_written_jobs(1, job);
    at.pool.add_pilots(1, "A", "Cpus = 4; HAS_CVMFS = true; LastHeardFrom = 999800;" + slot);
    at.run();
    return std::get<Count>(
               std::ranges::find(at.entry().size.steps, "placed in free slots", &SizingStep::subject)
                   ->result) == 1;
  };
  CHECK(is_counted(needs_cvmfs, ""));
  CHECK_FALSE(is_counted(needs_cvmfs, "HAS_CVMFS = false"));
  CHECK(is_counted(needs_cvmfs, "HAS_CVMFS = false", "requirements: ignore"));
  CHECK_FALSE(is_counted(needs_cvmfs, "LastHeardFrom = 999500"));
  CHECK(is_counted(R"(Project = "a")", R"(START = Mine; Mine = Project == "a")"));
  CHECK_FALSE(is_counted(R"(Project = "b")", R"(START = Mine; Mine = Project == "a")"));
  CHECK_FALSE(is_counted("", R"(START = TARGET.Project == "a")"));
  CHECK_FALSE(is_counted("Requirements = random(1) == 0", ""));
  CHECK_FALSE(
      is_counted("RequestMemory = TARGET.Memory + 1; Requirements = TARGET.Memory >= RequestMemory", ""));
}

TEST_CASE("matchmaking: jobs get their pilots only where the pilots seen would run them") {
  Packing at("start: 'GLIDEIN_ToDie - time() > (TARGET.Hours ?: 0) * 3600'");
  add_three_entries(at);
  const std::string start =
      "DaemonStartTime = 990000; START = GLIDEIN_ToDie - time() > (TARGET.Hours ?: 0) * 3600;";
  at.pool.add_pilots(1, "A", start + "GLIDEIN_ToDie = 1000000 + 24 * 3600");
  at.pool.add_pilots(1, "B", start + "GLIDEIN_ToDie = 990000 + 31 * 3600");
  at.pool.add_pilots(1, "C", start + "GLIDEIN_ToDie = 1000000 + 24 * 3600; HAS_CVMFS = true");
  at.run();
  at.pool.collector_ads.clear();
  at.now += 20 * 3600;

  SUBCASE("CVMFS") {
    at.pool.add_written_jobs(6, needs_cvmfs);
    CHECK(at.growth() == Maximums{0, 0, 1});
  }
  SUBCASE("thirty hours") {
    at.pool.add_written_jobs(6, "Hours = 30");
    CHECK(at.growth() == Maximums{0, 1, 0});
  }
  SUBCASE("a host that a job shuns is not the next pilot's") {
    at.pool.add_written_jobs(6, R"(Requirements = HAS_CVMFS && Machine != "node")");
    CHECK(at.growth() == Maximums{0, 0, 1});
  }
}

TEST_CASE("matchmaking: with no pilot seen, the entry's ad and our settings decide, and unknown is tried") {
  const auto asked = [](const std::string& group, const std::string& only_c, const std::string& job) {
    Packing at(group);
    add_three_entries(at, only_c);
    at.pool.add_written_jobs(6, job);
    return at.growth();
  };
  const std::string sites = "start: 'stringListMember(GLIDEIN_Site, TARGET.Sites)'";
  CHECK(asked(sites, "", R"(Sites = "C")") == Maximums{0, 0, 1});
  CHECK(asked(sites, "", R"(Sites = "D")") == Maximums{0, 0, 0});
  CHECK(asked("", "HAS_CVMFS = true", needs_cvmfs) == Maximums{0, 0, 1});
  CHECK(asked("", R"(HAS_CVMFS = "True")", needs_cvmfs) == Maximums{0, 0, 1});
  CHECK(asked("", "", needs_cvmfs) == Maximums{1, 0, 0});
  CHECK(asked("attrs: {HAS_CVMFS: {value: 'false', type: expr, glidein_publish: true}}", "", needs_cvmfs) ==
        Maximums{0, 0, 0});
  const std::string lifetime =
      "start: GLIDEIN_ToDie - time() > TARGET.Hours * 3600, attrs: {GLIDEIN_Max_Walltime: 86400}";
  CHECK(asked(lifetime, "GLIDEIN_Max_Walltime = 172800", "Hours = 30") == Maximums{0, 0, 1});
}

TEST_CASE("matchmaking: only an entry's ad, and no template, takes R13's protection from its queue") {
  Packing at("start: 'stringListMember(GLIDEIN_Site, TARGET.Sites)'");
  add_three_entries(at);
  for (const auto* entry : {"A", "B", "C"}) at.pool.add_pilot_counts(entry, 5, 0);
  at.pool.add_pilots(5, "B");
  at.pool.add_written_jobs(6, needs_cvmfs + R"(Sites = "B,C")");
  at.run();
  REQUIRE(at.plan.waiting.size() == 1);
  CHECK(at.plan.waiting[0].entries == EntrySet("110"s));
}

TEST_CASE("matchmaking: a learnt no rests on several pilots, is tried again, and ends with its grounds") {
  Packing at;
  at.pool.add_entry("A", eight_cores);
  at.pool.add_written_jobs(80, needs_cvmfs);
  at.pool.add_pilots(1, "A", "DaemonStartTime = 1000");
  CHECK(at.growth() == Maximums{1});
  at.pool.add_pilots(2, "A", "DaemonStartTime = 1000");
  CHECK(at.growth() == Maximums{0});
  CHECK(at.warns_of(Warning::Kind::jobs_refused));

  SUBCASE("in time") { CHECK(at.growth(30) == Maximums{1}); }
  SUBCASE("once its pilots have gone") {
    at.pool.collector_ads.clear();
    CHECK(at.growth() == Maximums{1});
  }
  SUBCASE("when an attr changes, although the old pilots are still there") {
    at.config = config_with("policy: packing\ngroups: {main: {attrs: {MOUNT_CVMFS: yes}}}");
    CHECK(at.growth(2) == Maximums{10});
  }
  SUBCASE("when one in four suits the jobs") {
    at.pool.add_pilots(1, "A", "HAS_CVMFS = true");
    CHECK(at.growth().at(0) >= 30);
  }
}

TEST_CASE("matchmaking: a rare variant outlives many common ones, and a busy pilot's GPUs count") {
  Packing at;
  at.pool.add_entry("A", eight_cores + R"(GLIDEIN_Resource_Slots = "GPUs,1,type=main")");
  at.pool.add_entry("B", eight_cores + R"(GLIDEIN_Resource_Slots = "GPUs,1,type=main")");
  const auto with_gpu = [](double capability, int mips) {
    return fmt::format(
        "GPUs = 0; TotalSlotGPUs = 1; AvailableGPUs = {{}}; GPUs_a = [Capability = {}]; Mips = {}; "
        "DaemonStartTime = {};",
        capability, mips, mips);
  };
  at.pool.add_pilots(1, "B", with_gpu(8, 1) + "HAS_CVMFS = true");
  for (int pilot = 2; pilot < 20; ++pilot) {
    for (const auto* entry : {"A", "B"}) at.pool.add_pilots(1, entry, with_gpu(6, pilot));
    at.run();
  }
  at.pool.add_written_jobs(
      1,
      "RequestGPUs = 1; RequireGPUs = Capability > 7;"
      "Requirements = countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs");
  const auto asked = at.growth();
  CHECK((asked.at(0) == 0 && asked.at(1) > 0));
}

TEST_CASE("matchmaking: pilots that differ only in their ids and counters are one variant") {
  Packing at;
  at.pool.add_entry("A", eight_cores);
  for (int i = 0; i < 4; ++i)
    at.pool.add_pilots(1, "A", fmt::format("GLIDEIN_ProcId = {0}; KeyboardIdle = {0}; TotalSlots = {0}", i));
  at.run();
  CHECK(at.plan.memory.entries.begin()->second.learned.pilots.templates.size() == 1);
}

TEST_CASE("matchmaking: a costly job or slot is unknown, and the others are still judged") {
  std::string costly = "a0 = RequestMemory + Tag;";
  for (int i = 1; i <= 40; ++i) costly += fmt::format("a{0} = TARGET.a{1} + TARGET.a{1};", i, i - 1);
  Packing at;
  add_three_entries(at);
  for (const auto* entry : {"A", "B"}) at.pool.add_pilots(3, entry);
  at.pool.add_pilots(3, "C", "HAS_CVMFS = true");
  at.pool.add_pilots(1, "C", "Cpus = 8; HAS_CVMFS = true; START = a40 > 0;" + costly);
  for (int tag = 0; tag < 100; ++tag)
    at.pool.add_written_jobs(1,
                             fmt::format("Tag = {}; Requirements = HAS_CVMFS && a40 > 0; {}", tag, costly));
  at.pool.add_written_jobs(6, needs_cvmfs);
  const auto asked = at.growth();
  CHECK((asked.at(0) == 0 && asked.at(1) == 0 && asked.at(2) >= 1));
}

TEST_CASE("matchmaking: the CPU time grows with jobs plus slots, and not with their product") {
  std::string group = "idle_vms_per_entry: {max: 99999, curb: 99999}, ";
  std::string start = "true";
  SUBCASE("by START") { start = "GLIDEIN_ToDie - time() > TARGET.Life"; }
  SUBCASE("by slot_match") { group += "slot_match: slot.GLIDEIN_ToDie - time() > job.Life"; }
  const auto cpu_for = [&](int count) {
    Packing at(group);
    at.pool.add_entry("A", eight_cores);
    for (int i = 0; i < count; ++i) {
      at.pool.add_written_jobs(1, fmt::format("Life = {}", 90000 + i));
      at.pool.add_pilots(
          1, "A",
          fmt::format("Cpus = 1; START = {}; GLIDEIN_ToDie = {}; DaemonStartTime = 0", start, 1050000 + i));
    }
    const auto snapshot = at.pool.snapshot(*at.config);
    const auto began = std::clock();
    const auto plan = demand::plan_group({*at.config, at.config->groups.front(), snapshot, {}, at.now}, {});
    CHECK(plan.entries.at(0).size.growth >= count / 8);
    return std::clock() - began;
  };
  // Eight times as many should take at most 8 times as long. The square would be 64.
  const auto small = cpu_for(250);
  CHECK(cpu_for(2000) < 24 * small);
}

TEST_CASE("the backstop: a slot that stays free is discounted, and only several make an entry suspect") {
  Packing at("", "policy: packing\nhealth: {patience: 24h}");
  at.pool.add_entry("A", eight_cores);
  at.pool.add_pilots(1, "A", "Cpus = 8");
  at.pool.add_written_jobs(24, waited_long);
  CHECK(at.growth(6) == Maximums{2});
  CHECK(at.growth() == Maximums{3});
  CHECK(at.growth(200) == Maximums{3});

  at.pool.add_entry("B", eight_cores);
  at.pool.add_pilots(2, "A", "Cpus = 8");
  CHECK(at.growth(15) == Maximums{0, 3});
  at.pool.add_jobs(1, R"(RequestCpus = 1; RequestMemory = 1024; RequestDisk = 1024; AutoClusterId = 1000;
                         JobStatus = 2; RemoteHost = "slot1_1@pilot_0@node")");
  CHECK(at.growth().at(0) > 0);
}
