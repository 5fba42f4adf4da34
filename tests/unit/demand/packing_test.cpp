#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "demand/largest_rooms.hpp"
#include "demand/reconcile.hpp"
#include "unit/demand/packing_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

TEST_CASE("packing: a slot is supply only if it has room, has not retired and passes slot_match") {
  const auto asked_beside = [](const std::string& slot) {
    Packing at("slot_match: slot.GLIDEIN_ToDie - time() > job.Hours * 3600");
    at.pool.add_entry("A", eight_cores);
    at.pool.add_jobs(1, small_job + "RequestDisk = 500; Hours = 2");
    at.pool.add_slots(1, "A", part_used(4, 8000) + "GLIDEIN_ToDie = 2000000; Disk = 500;" + slot);
    at.run();
    return at.entry().size.idle;
  };
  CHECK(asked_beside("") == 0);
  for (const auto* unusable :
       {"Cpus = 0", "Memory = 1999", "Disk = 499", "GLIDEIN_ToRetire = 1000000", "GLIDEIN_ToDie = 1007000",
        "GLIDEIN_ToDie = undefined", "GLIDEIN_Failed = true", R"(State = "Drained")"})
    CHECK_MESSAGE(asked_beside(unusable) == 1, unusable);
}

TEST_CASE("packing: its keys are checked") {
  const auto error = [](const std::string& key) {
    return config::load("/etc/glidepath.yaml", std::string(config_head) + key + "\ngroups: {main: {}}")
        .errors.at(0);
  };
  CHECK(error("slot_match: Memory > 1").contains("'job.Memory' or 'slot.Memory'"));
  CHECK(error("slot_match: entry.Memory > 1").contains("reads only `job.` and `slot.`"));
  CHECK(error("eagerness: 0").contains("from 0.25 to 4"));
}

TEST_CASE("packing: a pilot is sized by its ad, and by the pilots that join where the ad is silent") {
  const auto pilots_for = [](const std::string& entry, const std::string& job) {
    Packing at;
    at.pool.add_entry("A", entry);
    at.pool.add_jobs(48, small_job + job);
    return at.run().at(0);
  };
  CHECK(pilots_for(eight_cores + "GLIDEIN_NODES = 3", "") == 2);
  CHECK(pilots_for(R"(GLIDEIN_CPUS = "8"; GLIDEIN_MaxMemMBs = "8192")", "") == 12);
  CHECK(pilots_for(eight_cores + R"(GLIDEIN_Resource_Slots = "io,1;GPUs,type=main,number=2")",
                   "RequestGPUs = 1") == 24);
  CHECK(pilots_for(eight_cores + R"(GLIDEIN_Resource_Slots = "GPUs,1")", "RequestGPUs = 2") == 0);

  Packing at;
  at.pool.add_entry("A", R"(GLIDEIN_CPUS = "auto")");
  at.pool.add_jobs(40, "RequestCpus = 4; RequestMemory = 8000");
  CHECK(at.run() == Maximums{1});
  at.pool.add_pilots(1, "A", "TotalSlotCpus = 64; TotalSlotMemory = 32768");
  CHECK(at.run() == Maximums{11});
  at.pool.collector_ads.clear();
  CHECK(at.run() == Maximums{10});
  at.now += 8 * 24 * 3600;
  CHECK(at.run() == Maximums{1});
}

TEST_CASE("packing: an entry that starts nothing gets a probe, by a full view only, and recovers") {
  Packing at;
  at.pool.add_entry("A");
  at.pool.add_jobs(30, small_job);
  at.pool.add_pilot_counts("A", 20, 0);
  CHECK(at.run() == Maximums{30});
  CHECK(at.entry().removal.level == Removal::no);

  const auto learned = at.plan.memory.entries.begin()->second.learned;
  CHECK(at.run(90, true) == Maximums{30});
  CHECK(at.plan.memory.entries.begin()->second.learned == learned);
  CHECK(at.run(2) == Maximums{30});

  CHECK(at.run(600) == Maximums{30});  // The jobs have nowhere else, so it keeps its place in the queue.

  at.pool.add_entry("B");
  CHECK(at.run().at(0) <= 1);
  CHECK(at.entry().removal.level == Removal::idle);
  at.pool.add_slots(1, "A", R"(State = "Claimed"; Activity = "Busy"; Memory = 4000)");
  CHECK(at.run().at(0) > 20);
}

TEST_CASE("packing: pilots that the Factory runs and the pool has lost do not take the place of new ones") {
  Packing at;
  at.pool.add_entry("A");
  at.pool.add_jobs(1, small_job);
  at.pool.add_pilot_counts("A", 0, 3);
  CHECK(at.run() == Maximums{1});
  CHECK(at.run(60) == Maximums{4});
}

TEST_CASE(
    "packing: an entry where no pilot joins stays on a probe, even if one cycle outlasts the patience") {
  Packing at("", "policy: packing\nhealth: {patience: 10s}");
  at.pool.add_entry("A");
  at.pool.add_jobs(90, small_job);
  at.pool.add_pilot_counts("A", 0, 200);
  at.run(3);
  CHECK(at.entry().size.idle == 1);
}

TEST_CASE("packing: jobs with few choices go first, and two Factories' entry is one entry") {
  Packing at("match: isUndefined(job.Site) || job.Site == entry.Site");
  at.pool.add_entry("A");
  at.pool.add_entry("B");
  at.pool.add_slots(3, "A", "Memory = 4000");
  at.pool.add_jobs(3, small_job);
  at.pool.add_jobs(3, small_job + R"(Site = "A")");
  at.run();
  CHECK(at.entry(1).size.idle > 0);

  Packing twins;
  twins.pool.add_entry("A");
  twins.pool.add_entry("A", R"(Name = "A@g@other")");
  twins.pool.add_jobs(90, small_job);
  CHECK(twins.run() == Maximums{45, 45});
}

TEST_CASE("packing: what it learns is bounded, and more eagerness asks for more") {
  Packing at("match: job.Tag >= 0");
  at.pool.add_entry("A", eight_cores);
  at.pool.add_slots(1, "A", part_used(7, 18000));
  for (int tag = 0; tag < 1000; ++tag) at.pool.add_jobs(1, fmt::format("{}Tag = {}", small_job, tag));
  at.run(2);
  AdTable ads;
  CHECK(to_numbers(at.plan.memory.learned, ads).size() < 610);
  CHECK(to_numbers(at.plan.memory.entries.begin()->second.learned, ads).size() < 120);

  const auto asked = [](double eagerness) {
    Packing with(fmt::format("eagerness: {}", eagerness));
    for (const auto* name : {"A", "B", "C"}) with.pool.add_entry(name);
    with.pool.add_jobs(30, small_job);
    return std::ranges::fold_left(with.run(), Count{0}, std::plus{});
  };
  CHECK(asked(0.25) == 30);
  CHECK(asked(1) > 30);
  CHECK(asked(4) > asked(1));
}

TEST_CASE("packing: a large removal is not taken for jobs that keep ending") {
  Packing at;
  at.pool.add_entry("A", "GLIDEIN_MaxMemMBs = 2000");
  at.pool.add_slots(200, "A", R"(State = "Claimed"; Activity = "Busy")");
  at.pool.add_jobs(200, small_job + "JobStatus = 2");
  at.pool.add_jobs(100, small_job);
  at.pool.add_jobs(2000, small_job, "s2");
  at.run();
  at.pool.jobs["s2"].clear();
  at.run();
  CHECK(at.entry().size.growth > 60);
}

TEST_CASE("packing: slot_match is judged rightly for many kinds of job") {
  Packing at("slot_match: slot.Tag == job.Tag, idle_vms_per_entry: {max: 999}");
  at.pool.add_entry("A");
  for (int tag = 0; tag < 100; ++tag) {
    if (tag % 10 != 0) at.pool.add_slots(2, "A", fmt::format("Memory = 2000; Tag = {}", tag));
    for (const int memory : {1000, 2000})
      at.pool.add_jobs(1, fmt::format("RequestCpus = 1; RequestMemory = {}; Tag = {}", memory, tag));
  }
  at.run();
  CHECK(at.entry().size.growth == 20);
}

TEST_CASE("the largest rooms never turn away a job that fits, and do turn away others") {
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<double>(random() % limit); };
  const auto draw = [&] { return Resources{1 + below(64), below(99), 0, below(99)}; };
  int turned_away = 0;
  for (int round = 0; round < 100; ++round) {
    std::vector<Room> rooms(1 + random() % 200);
    demand::LargestRooms largest;
    for (auto& room : rooms) largest.add(room = {draw(), random() % 2 == 0});
    for (int i = 0; i < 50; ++i) {
      const JobSize job{draw(), random() % 2 == 0};
      if (largest.may_fit(job)) continue;
      ++turned_away;
      CHECK(std::ranges::none_of(rooms, [&](const auto& room) { return room.fits(job); }));
    }
  }
  CHECK(turned_away > 100);
}

TEST_CASE("a job counts at its entry under packing wherever the Factory's schedd is, and classic warns") {
  const auto plan_by = [](const std::string& policy) {
    Packing at("", "policy: " + policy);
    at.pool.add_entry("A");
    at.pool.add_slots(1, "A", R"(State = "Claimed"; Activity = "Busy"; GLIDEIN_Schedd = "fs@other")");
    at.pool.add_jobs(1, small_job + R"(JobStatus = 2; RemoteHost = "glidein_0@node")");
    at.run();
    return std::pair(at.entry().counts.value().jobs.running_here, at.plan.warnings.size());
  };
  CHECK(plan_by("packing") == std::pair<Count, std::size_t>(1, 0));
  CHECK(plan_by("classic") == std::pair<Count, std::size_t>(0, 1));
}

TEST_CASE("classic says when idle slots that cannot run the jobs hold back the request") {
  const auto starved = [](int memory) {
    Packing at("", "policy: classic");
    at.pool.add_entry("A", eight_cores);
    at.pool.add_slots(30, "A", part_used(5, 3500));
    at.pool.add_jobs(240, fmt::format("RequestCpus = 1; RequestMemory = {}", memory));
    at.run();
    REQUIRE(at.entry().size.idle == 0);
    return at.entry().starved_jobs;
  };
  CHECK(starved(5500) == 240);
  CHECK(starved(3000) == 0);
}

namespace {

/// The idle and the maximum of each request, by group, for two groups that take the same jobs.
auto requests_of(const config::Config& config, const PoolFixture& pool) {
  const auto snapshot = pool.snapshot(config);
  const auto plans = plans_of(config, snapshot, 1000);
  std::vector<std::vector<std::pair<Count, Count>>> sizes;
  for (const auto& plan : plans) {
    auto& of_group = sizes.emplace_back();
    for (const auto& each : plan->entries) of_group.emplace_back(each.size.idle, each.size.max);
  }
  return sizes;
}

}  // namespace

TEST_CASE("packing, for any pool: limits bind, order does not matter, and a job that fits gets a pilot") {
  Count limited = 0;
  Count unlimited = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto draw = [&](int most) { return static_cast<int>(random() % static_cast<unsigned>(most + 1)); };
    const bool tight = draw(1) == 0;
    const auto limit = [&](int most) { return tight ? draw(most) : 10000; };
    const std::array limits{limit(12), limit(6), limit(30), limit(40)};
    const auto config = config_with(fmt::format(R"(policy: packing
running_glideins_total: {{max: {3}}}
match: job.Site == "any" || job.Site == entry.Site
groups:
  main: &group {{running_glideins_per_entry: {{max: {0}}}, idle_glideins_per_entry: {{max: {1}}}, running_glideins_total: {{max: {2}}}}}
  other: *group
)",
                                                limits[0], limits[1], limits[2], limits[3]));

    PoolFixture pool;
    const int entries = 1 + draw(4);
    for (int i = 0; i < entries; ++i) {
      const auto name = std::to_string(i);
      pool.add_entry(name, eight_cores);
      pool.add_slots(draw(5), name, part_used(draw(7), 1000 * draw(9)));
      pool.add_slots(draw(5), name, part_used(7, 18000) + "GLIDEIN_ToRetire = 1");
    }
    for (int kinds = draw(5); kinds > 0; --kinds) {
      pool.add_jobs(1 + draw(30),
                    fmt::format(R"(RequestCpus = {}; RequestMemory = {}; Site = "{}")", 1 + draw(8),
                                1000 * draw(22), draw(1) == 0 ? "any" : std::to_string(draw(entries))),
                    draw(1) == 0 ? "s1" : "s2");
    }
    // It fits a new pilot at one entry, and no slot.
    const auto pinned = draw(entries - 1);
    pool.add_jobs(1, fmt::format(R"(RequestCpus = 1; RequestMemory = 15000; Site = "{}")", pinned));

    const auto sizes = requests_of(*config, pool);
    Count in_all = 0;
    for (const auto& of_group : sizes) {
      Count in_group = 0;
      for (const auto& [idle, max] : of_group) {
        CHECK((idle >= 0 && idle <= max && max <= limits[0] && idle <= limits[1]));
        in_group += max;
      }
      CHECK(in_group <= limits[2]);
      in_all += in_group;
    }
    if (!tight) CHECK(sizes.front().at(static_cast<std::size_t>(pinned)).first > 0);
    CHECK(in_all <= limits[3]);
    limited += in_all == limits[3] ? 1 : 0;
    unlimited += tight ? 0 : 1;

    std::ranges::shuffle(pool.entries, random);
    std::ranges::shuffle(pool.collector_ads, random);
    for (auto& [schedd, jobs] : pool.jobs) std::ranges::shuffle(jobs, random);
    CHECK(requests_of(*config, pool) == sizes);
  }
  CHECK(limited > 5);
  CHECK(unlimited > 50);
}
