#include <doctest/doctest.h>

#include "unit/demand/packing_fixture.hpp"

namespace glidepath::testing {
namespace {

const std::string paid_tier = R"(tiers: {paid: {entries: Site == "Paid")";
const std::string idle_for_two_hours = "EnteredCurrentStatus = 0; ServerTime = 7200;";

/// All groups, cycle after cycle, at entries whose pilots have one core.
struct Allotted {
  config::ConfigPtr config;
  PoolFixture pool;
  std::vector<GroupPlanPtr> plans;
  UnixTime now = 1'000'000;
  bool is_partial = false;

  Allotted(const std::string& settings, std::initializer_list<const char*> entries,
           const std::string& groups = "main: {}")
      : config(config_with(fmt::format("policy: packing\n{}\ngroups: {{{}}}", settings, groups))) {
    for (const auto* name : entries) pool.add_entry(name, "GLIDEIN_CPUS = 1");
  }

  /// The new pilots of each group at each entry, after so many more minutes.
  std::vector<Count> growth(int cycles = 1) {
    auto snapshot = pool.snapshot(*config);
    if (is_partial) snapshot.queues["s2"] = nullptr;
    for (; cycles > 0; --cycles) plans = plans_of(*config, snapshot, now += 60, plans);
    std::vector<Count> pilots;
    for (const auto& plan : plans) {
      for (const auto& each : plan->entries) pilots.push_back(each.size.growth);
    }
    return pilots;
  }

  void add_busy_pilots(int count, const std::string& entry) {
    pool.add_slots(count, entry,
                   fmt::format(R"(State = "Claimed"; Activity = "Busy"; DaemonStartTime = {})", now));
  }
};

}  // namespace

TEST_CASE("allotment: a later tier gets only the jobs that earlier entries have no room for") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"});
  at.pool.add_jobs(50, small_job + idle_for_two_hours);
  CHECK(at.growth() == Maximums{50, 0});
  CHECK(at.plans[0]->outlook->entries[1].is_later);

  at.pool.entries[0].set("GlideinConfigPerEntryMaxGlideins", Count{20});
  CHECK(at.growth() == Maximums{20, 30});
  at.pool.entries[0].set("GLIDEIN_In_Downtime", true);
  CHECK(at.growth() == Maximums{0, 50});
}

TEST_CASE("allotment: a sick entry serves no job, and its healthy neighbour is asked before a later tier") {
  Allotted at(paid_tier + "}}", {"Free", "Hole", "Paid"});
  at.pool.add_jobs(50, small_job);
  at.pool.add_pilot_counts("Hole", 0, 200);
  CHECK(at.growth().at(0) == 50);
  CHECK(at.growth().at(2) == 0);
  at.pool.entries[0].set("GLIDEIN_In_Downtime", true);
  CHECK(at.growth() == Maximums{0, 1, 50});
}

TEST_CASE("allotment: `after` counts each job's own wait, whatever the fixed ranges of age") {
  Allotted at(paid_tier + ", after: 90m}}", {"Paid"});
  at.pool.add_jobs(7, small_job + "EnteredCurrentStatus = 0; ServerTime = 5400;");
  at.pool.add_jobs(40, small_job + "EnteredCurrentStatus = 1; ServerTime = 5400;");
  CHECK(at.growth() == Maximums{7});
}

TEST_CASE("allotment: a later tier gets no hedge, no forecast and no floor") {
  const auto after_steady_arrivals = [](const std::string& tiers) {
    Allotted at(tiers, {"Down", "P1", "P2", "P3"}, "main: {running_glideins_per_entry: {min: 2}}");
    at.pool.entries[0].set("GLIDEIN_In_Downtime", true);
    const auto without_jobs = std::ranges::fold_left(at.growth(), Count{0}, std::plus{});
    for (int minute = 0; minute < 5; ++minute) {
      at.pool.add_jobs(20, small_job);
      at.growth();
    }
    return std::pair(without_jobs, std::ranges::fold_left(at.growth(), Count{0}, std::plus{}));
  };
  CHECK(after_steady_arrivals(R"(tiers: {paid: {entries: Site != "Down"}})") ==
        std::pair<Count, Count>(0, 100));
  const auto [floor, hedged] = after_steady_arrivals("tiers: {all: {entries: true}}");
  CHECK(floor == 6);
  CHECK(hedged > 150);
}

TEST_CASE("allotment: jobs pass on from an entry whose pilots stay queued, and come back when it grows") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"});
  SUBCASE("in full view") {}
  SUBCASE("while a schedd fails") { at.is_partial = true; }
  at.add_busy_pilots(100, "Free");
  at.pool.add_pilot_counts("Free", 30, 100);
  at.pool.add_pilot_counts("Paid", 50, 0);
  at.pool.add_jobs(50, small_job);
  CHECK(at.growth(30).at(1) == 0);
  CHECK(at.growth().at(1) == 50);
  CHECK(at.plans[0]->entries[0].size.idle > 0);
  CHECK(at.plans[0]->outlook->entries[0].is_full);

  at.add_busy_pilots(5, "Free");
  at.growth();
  CHECK(at.plans[0]->entries[1].size.idle == (16 + 30) / 2);
  at.add_busy_pilots(25, "Free");
  at.growth();
  CHECK(at.plans[0]->entries[1].size.idle == 0);
}

TEST_CASE("allotment: an entry that is slow, and keeps growing, is not full") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"});
  at.pool.add_jobs(100, small_job);
  at.pool.add_pilot_counts("Free", 30, 0);
  for (int step = 0; step < 6; ++step) {
    CHECK(at.growth(20).at(1) == 0);
    at.add_busy_pilots(30, "Free");
  }
}

TEST_CASE("allotment: a limit on queued pilots passes no job on, while the entry starts them") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"}, "main: {idle_glideins_per_entry: {max: 8}}");
  at.pool.add_jobs(900, small_job);
  at.pool.add_pilot_counts("Free", 8, 0);
  at.pool.add_pilot_counts("Paid", 8, 0);
  for (int step = 0; step < 4; ++step) {
    CHECK(at.growth(20) == Maximums{80, 0});
    at.add_busy_pilots(8, "Free");
  }
  CHECK(at.growth(32).at(1) > 0);

  at.plans.clear();
  at.pool.entries[0].set("GlideinConfigPerEntryMaxGlideins", Count{32 + 870});
  CHECK(at.growth() == Maximums{80, 30});
}

TEST_CASE("allotment: one old job beside a full entry takes no young one along to a later tier") {
  Allotted at(paid_tier + "}}", {"Free", "Paid", "Stuck"});
  at.pool.entries[0].set("GLIDEIN_In_Downtime", true);
  at.pool.add_pilot_counts("Stuck", 1, 0);
  at.pool.add_pilot_counts("Paid", 1, 0);
  at.pool.add_jobs(1, small_job + idle_for_two_hours);
  CHECK(at.growth(32).at(1) == 1);
  at.pool.entries[0].erase("GLIDEIN_In_Downtime");
  at.pool.add_jobs(200, small_job);
  CHECK(at.growth().at(1) == 1);
}

TEST_CASE("allotment: a pilot that dates its ad in the future does not make the free slots seem dead") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"});
  at.pool.add_schedd_ad("s1", "LastHeardFrom = 1000000");
  at.pool.add_slots(10, "Free", "Memory = 2000; LastHeardFrom = 1000000");
  at.pool.add_slots(1, "Free", "Memory = 1; LastHeardFrom = 1000900");
  at.pool.add_jobs(12, small_job);
  CHECK(at.growth() == Maximums{2, 0});
}

TEST_CASE("allotment: a few jobs do not wait for each of many full entries in turn") {
  std::string after = "1h";
  std::string groups = "main: {}";
  SUBCASE("with an `after`") {}
  SUBCASE("with none") { after = "0s"; }
  SUBCASE("nor for a second group to find them full") { groups += ", other: {}"; }
  Allotted at(fmt::format("{}, after: {}}}}}", paid_tier, after), {"Paid"}, groups);
  for (int i = 0; i < 40; ++i) {
    at.pool.add_entry(fmt::format("Site{}", i), "GLIDEIN_CPUS = 1");
    at.pool.add_pilot_counts(fmt::format("Site{}", i), 1, 0);
  }
  at.pool.add_jobs(3, small_job + idle_for_two_hours);
  CHECK(at.growth(30).at(0) == 0);
  CHECK(at.growth().at(0) == 3);
}

TEST_CASE("allotment: each earlier entry is asked once a job is halfway to a later tier") {
  const auto entries_asked = [](int minutes) {
    Allotted at(paid_tier + ", after: 1h}}", {"A", "B", "C", "D", "E", "F", "Paid"});
    at.pool.add_jobs(1, fmt::format("{}EnteredCurrentStatus = 0; ServerTime = {};", small_job, 60 * minutes));
    return std::ranges::count(at.growth(), 1);
  };
  CHECK(entries_asked(29) == 1);
  CHECK(entries_asked(30) == 6);
}

TEST_CASE("allotment: a full entry does not keep a capped tier's room from another") {
  Allotted at("tiers: {paid: {entries: 'true', max_cores: 40}}", {"Full"});
  at.pool.add_pilot_counts("Full", 40, 0);
  at.pool.add_jobs(100, small_job);
  CHECK(at.growth(32).at(0) == 40);
  at.pool.add_entry("Other", "GLIDEIN_CPUS = 1");
  CHECK(at.growth().at(0) == 3);
}

TEST_CASE("allotment: beside a full entry, one pilot that joins does not keep a backlog from a later tier") {
  Allotted at(paid_tier + ", after: 1h}}", {"Full", "Paid"});
  at.pool.add_pilot_counts("Full", 30, 0);
  at.pool.add_jobs(50, small_job + idle_for_two_hours);
  CHECK(at.growth(31).at(1) == 50);
  at.pool.add_entry("Small", "GLIDEIN_CPUS = 1");
  at.add_busy_pilots(1, "Small");
  CHECK(at.growth().at(1) == 49);
}

TEST_CASE("allotment: queued pilots at a full entry leave a later tier room under the group's limit") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"}, "main: {running_glideins_total: {max: 40, curb: 40}}");
  at.pool.add_pilot_counts("Free", 30, 0);
  at.pool.add_jobs(500, small_job);
  CHECK(at.growth() == Maximums{40, 0});
  CHECK(at.growth(30) == Maximums{20, 20});
}

TEST_CASE("allotment: a job is provided for once, by the first group that can") {
  Allotted at("", {"A"}, "main: {running_glideins_per_entry: {max: 30}}, other: {}, third: {}");
  at.pool.add_jobs(20, small_job);
  CHECK(at.growth() == Maximums{20, 0, 0});
  at.pool.add_jobs(50, small_job);
  CHECK(at.growth(1).at(0) == 30);
  at.plans.clear();
  CHECK(at.growth() == Maximums{30, 40, 0});
  at.pool.add_slots(15, "A", R"(GLIDECLIENT_Name = "vo.third"; Memory = 2000)");
  at.plans.clear();
  CHECK(at.growth() == Maximums{30, 25, 0});
  CHECK(demand::warnings_of_shared_jobs(*at.config, at.plans).empty());
}

TEST_CASE(
    "allotment: a group still asks for the jobs that only it takes, and jobs to come are expected once") {
  Allotted at("", {"A"}, "main: {jobs: Team == 1}, other: {}");
  at.pool.add_jobs(6, small_job + "Team = 2");
  at.pool.add_jobs(20, small_job + "Team = 1");
  CHECK(at.growth() == Maximums{20, 6});
  for (int minute = 0; minute < 5; ++minute) {
    at.pool.add_jobs(20, small_job + "Team = 1");
    at.growth();
  }
  const auto pilots = at.growth();
  CHECK(pilots.at(0) > 120);
  CHECK(pilots.at(1) < 10);
}

TEST_CASE("allotment: a later group's free entries come before an earlier group's paid ones") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"},
              R"(main: {entries: Site == "Paid"}, other: {entries: Site == "Free"})");
  at.pool.add_jobs(20, small_job);
  CHECK(at.growth() == Maximums{0, 20});
}

TEST_CASE("allotment: a classic group asks in full, and that is warned of") {
  Allotted at("", {"A"}, "main: {}, other: {policy: classic}");
  at.pool.add_jobs(20, small_job);
  CHECK(at.growth().at(0) == 20);
  CHECK(demand::warnings_of_shared_jobs(*at.config, at.plans)
            .at(0)
            .text.contains("main and other take the same jobs (all"));
}

TEST_CASE("allotment: max_cores is shared among groups, with the one that has least first") {
  Allotted at("tiers: {all: {entries: true, max_cores: 30}}", {"A"},
              "main: {jobs: Team == 1}, other: {jobs: Team == 2}");
  at.pool.add_jobs(500, small_job + "Team = 1");
  at.pool.add_jobs(500, small_job + "Team = 2");
  CHECK(at.growth() == Maximums{15, 15});
  CHECK(at.plans[0]->outlook->entries[0].tier_limit.contains("max_cores"));
  at.add_busy_pilots(24, "A");
  at.pool.add_pilot_counts("A", 0, 24);
  CHECK(at.growth() == Maximums{0, 6});

  // Its seats would be renewed for ever, although only 24 of 30 run.
  at.pool.client_status.push_back(ad_from(R"(GlideinMyType = "glideclient"; AuthenticatedIdentity = "vo@f";
      ClientName = "vo.main"; ReqGlidein = "A@g@f"; ReqIdleGlideins = 6; ReqMaxGlideins = 30)"));
  CHECK(at.growth() == Maximums{0, 0});
  CHECK(at.plans[0]->outlook->entries[0].tier_limit.contains("a group that has less"));
}

TEST_CASE("allotment: a cheap entry gets all of a tier's room only once a pilot has joined there") {
  Allotted at(
      R"(tiers: {cloud: {entries: true, max_cores: 10, price: 'ifThenElse(entry.Site == "Dear", 8, 1)'}})",
      {"Cheap", "Dear"});
  at.pool.add_jobs(10, small_job);
  CHECK(at.growth() == Maximums{5, 5});
  at.add_busy_pilots(1, "Cheap");
  CHECK(at.growth().at(1) <= 1);
}

TEST_CASE("allotment: a tier stays a later one while the group with the free entries is blind") {
  Allotted at(paid_tier + "}}", {"Free", "Paid"},
              R"(main: {entries: Site == "Paid"}, other: {entries: Site == "Free"})");
  auto config = *at.config;
  config.groups[1].schedds.names = {"s2"};
  at.config = std::make_shared<config::Config>(config);
  at.is_partial = true;
  at.growth();
  CHECK(at.plans[1]->visibility == Visibility::blind);
  CHECK(at.plans[0]->outlook->entries[0].is_later);
}

TEST_CASE("allotment: what a capped tier cannot take goes to the next, and to its cheaper entry") {
  Allotted at(R"(tiers:
  pledged: {entries: Site == "A", max_cores: 10}
  cloud: {entries: true, price: 'ifThenElse(entry.Site == "Dear", 8, 1)'})",
              {"A", "Cheap", "Dear"});
  at.pool.add_jobs(25, small_job);
  CHECK(at.growth() == Maximums{10, 15, 0});
}

TEST_CASE("allotment: a partial view does not hold a maximum up above a tier's limit") {
  Allotted at("tiers: {all: {entries: true, max_cores: 30}}", {"A", "B"});
  at.pool.add_jobs(500, small_job);
  at.pool.entries[1].set("GLIDEIN_In_Downtime", true);
  CHECK(at.growth() == Maximums{30, 0});
  at.is_partial = true;
  at.pool.entries[1].erase("GLIDEIN_In_Downtime");
  at.growth();
  CHECK(at.plans[0]->entries[0].size.max + at.plans[0]->entries[1].size.max == 30);
}

TEST_CASE("allotment: a mistake in a tier's `entries` is told, and one that ends in error asks for nothing") {
  Allotted at(R"(tiers: {misspelt: {entries: Sight == "A"}, broken: {entries: Site > 1}})", {"A"});
  at.pool.add_jobs(20, small_job);
  CHECK(at.growth() == Maximums{0});
  CHECK(at.plans[0]->warnings.at(0).text.contains("tier broken ends in error"));
  const auto empty = demand::warnings_of_empty_tiers(*at.config, at.pool.snapshot(*at.config), at.plans);
  REQUIRE(empty.size() == 1);
  CHECK(empty[0].text.starts_with("tier misspelt: it has no entry"));
}

TEST_CASE("allotment: a later tier waits a few minutes for a Factory that has gone missing") {
  Allotted at(
      paid_tier + "}}", {"Paid"},
      "main: {factories: {collector: g, identity: gfactory@g, my_identity: vo@g, token_dir: tokens}}");
  at.pool.add_jobs(20, small_job);
  CHECK(at.growth(8) == Maximums{0});
  CHECK(at.plans[0]->outlook->entries[0].tier_limit.contains("Factory"));
  CHECK(at.growth() == Maximums{20});
}

}  // namespace glidepath::testing
