#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "publish/monitoring.hpp"
#include "support/ad_file.hpp"
#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

struct RandomPool {
  std::mt19937 random;
  config::ConfigPtr config;
  PoolFixture pool;

  int draw(int most) { return static_cast<int>(random() % static_cast<unsigned>(most + 1)); }

  explicit RandomPool(unsigned seed) : random(seed) {
    config = config_with(fmt::format(
        "groups: {{main: {{match: 'stringListMember(entry.Site, job.Sites)', ramp_up_attenuation: {}, "
        "idle_glideins_per_entry: {{max: {}, reserve: {}}}, running_glideins_per_entry: {{max: {}}}, "
        "idle_vms_per_entry: {{max: {}, curb: 0}}, running_glideins_total: {{max: {}, curb: 0}}}}}}",
        1 + draw(2), draw(20), draw(5), draw(15), draw(12), draw(60)));
    const std::vector<std::string> sites{"A", "B", "C", "D", "E", "F", "G"};
    for (const auto& site : sites) {
      pool.add_entry(site,
                     fmt::format("GLIDEIN_CPUS = {}; GLIDEIN_In_Downtime = {}", 1 << draw(3), draw(9) == 0));
      pool.add_slots(draw(4), site);
      pool.add_slots(draw(4), site, R"(State = "Claimed"; Activity = "Busy")");
    }
    for (int batches = draw(8); batches > 0; --batches) {
      std::string wanted;
      for (const auto& site : sites) wanted += draw(1) == 0 ? site + ',' : "";
      pool.add_jobs(
          draw(40),
          fmt::format(R"(Sites = "{}"; RequestCpus = {}; EnteredCurrentStatus = 0; ServerTime = {})", wanted,
                      1 << draw(2), draw(1200)),
          draw(1) == 0 ? "s1" : "s2");
    }
  }
};

std::vector<std::array<Count, 3>> numbers_of(const GroupPlan& plan) {
  std::vector<std::array<Count, 3>> numbers;
  numbers.reserve(plan.entries.size());
  for (const auto& entry : plan.entries)
    numbers.push_back({entry.size.idle, entry.size.max, entry.counts->jobs.idle.proportional()});
  return numbers;
}

}  // namespace

TEST_CASE("property: limits hold, and the order of the input does not matter") {
  Count asked = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    RandomPool drawn(seed);
    const auto& limits = drawn.config->groups.front().limits;
    const auto plan = plan_of(*drawn.config, drawn.pool.snapshot(*drawn.config));
    Count shared_out = 0;
    for (const auto& entry : plan.entries) {
      const auto& slots = entry.counts->slots;
      const bool stopped = entry.down || entry.counts->jobs.idle.jobs() == 0 ||
                           slots.total >= limits.max_running_per_entry ||
                           slots.idle >= limits.idle_vms_per_entry.max ||
                           plan.slots.group.total >= limits.running_glideins_total.max;
      CHECK(entry.size.idle >= 0);
      CHECK(entry.size.idle <= (stopped ? 0 : limits.max_idle_per_entry));
      shared_out += entry.counts->jobs.idle.proportional();
      asked += entry.size.idle;
    }
    const auto matched = plan.jobs.counts.idle - plan.jobs.unmatched_idle;
    CHECK(shared_out >= matched);
    CHECK(shared_out < matched + std::ssize(plan.entries));

    auto& pool = drawn.pool;
    std::swap(pool.jobs["s1"], pool.jobs["s2"]);
    for (auto* ads : {&pool.jobs["s1"], &pool.jobs["s2"], &pool.entries, &pool.collector_ads})
      std::ranges::shuffle(*ads, drawn.random);
    CHECK(numbers_of(plan_of(*drawn.config, pool.snapshot(*drawn.config))) == numbers_of(plan));
  }
  CHECK(asked > 100);
}

TEST_CASE("a slot that the collector holds twice counts once, by its last ad") {
  const auto config = config_with("groups: {main: {}}");
  PoolFixture pool;
  pool.add_entry("A");
  pool.add_slots(2, "A");
  pool.add_slots(1, "A", R"(State = "Claimed"; Activity = "Busy")");
  pool.collector_ads.back().set("Name", pool.collector_ads.front()["Name"]);
  const auto slots = plan_of(*config, pool.snapshot(*config)).slots.group;
  CHECK(slots.total == 2);
  CHECK(slots.idle == 1);
}

TEST_CASE("R3: a group that cannot see holds, and its history stands still") {
  const auto config = config_with("groups: {main: {}}");
  PoolFixture pool;
  pool.add_entry("A");
  pool.add_jobs(30, "", "s2");
  auto snapshot = pool.snapshot(*config);
  auto memory = plan_of(*config, snapshot).memory;
  const auto history = memory.entries.begin()->second.history;
  REQUIRE(memory.entries.begin()->second.last_max == 35);

  SUBCASE("without the pool or any schedd it asks for nothing new") {
    SUBCASE("pool") { snapshot.pool = nullptr; }
    SUBCASE("schedds") { snapshot.queues = {{"s1", nullptr}, {"s2", nullptr}}; }
    const auto plan = plan_of(*config, snapshot, memory);
    CHECK(plan.visibility == Visibility::blind);
    CHECK(plan.entries.at(0).size.idle == 0);
    CHECK(plan.entries.at(0).size.max == 35);
    CHECK(plan.memory.entries.begin()->second.history == history);
  }
  SUBCASE("without one schedd its maximum does not fall, and no streak grows") {
    snapshot.queues["s2"] = nullptr;
    const auto plan = plan_of(*config, snapshot, memory);
    CHECK(plan.visibility == Visibility::partial);
    CHECK(plan.entries.at(0).size.max == 35);
    CHECK(plan.memory.entries.begin()->second.history == history);
  }
  SUBCASE("without one schedd it still grows") {
    pool.add_jobs(90);
    snapshot = pool.snapshot(*config);
    snapshot.queues["s2"] = nullptr;
    CHECK(plan_of(*config, snapshot, memory).entries.at(0).size.idle == 30);
  }
  SUBCASE("with no memory it holds what the Factory still has") {
    pool.client_status.push_back(ad_from(R"(GlideinMyType = "glideclient"; AuthenticatedIdentity = "vo@f";
                                       ClientName = "vo.main"; ReqGlidein = "A@g@f"; ReqMaxGlideins = 12)"));
    snapshot = pool.snapshot(*config);
    snapshot.pool = nullptr;
    CHECK(plan_of(*config, snapshot).entries.at(0).size.max == 12);
  }
}

TEST_CASE("an operator's downtime and drain reach only what they name, while they last") {
  const auto config = config_with("groups: {main: {ignore_down_entries: true}}");
  PoolFixture pool;
  pool.add_entry("A");
  pool.add_entry("B");
  pool.add_jobs(60);
  const auto idle_under = [&](const Orders& orders) {
    const auto plan = plan_of(*config, pool.snapshot(*config), {}, orders);
    return std::pair(plan.entries.at(0).size.idle, plan.entries.at(1).size.idle);
  };
  using Pair = std::pair<Count, Count>;
  CHECK(idle_under({{{{"", "A"}, 0, {}}}, {}}) == Pair(0, 20));
  CHECK(idle_under({{{{"main", ""}, 0, {}}}, {}}) == Pair(0, 0));
  CHECK(idle_under({{{{"other", ""}, 0, {}}, {{}, 0, 999}}, {}}) == Pair(10, 10));
  CHECK(idle_under({{}, {{.scope = {"", "B@g@f"}, .end = {}}}}) == Pair(10, 0));
  CHECK(idle_under({{}, {{.scope = {}, .end = 999}}}) == Pair(10, 10));
}

TEST_CASE("monitoring ads carry the entry and the demand, and leave out what is unknown") {
  const auto config = config_with("groups: {main: {idle_vms_per_entry: {curb: 2}}}");
  PoolFixture pool;
  pool.add_entry("A", R"(PubKeyID = "1"; GlideinConfigPerEntryMaxIdle = 7; GlideinParamX = 1)");
  pool.add_jobs(30);
  pool.add_slots(2, "A");
  pool.add_pilot_counts("A", 3, 2);
  auto snapshot = pool.snapshot(*config);
  SkippedEntries not_sent;
  const auto ads = [&] {
    const auto plan = std::make_shared<GroupPlan>(plan_of(*config, snapshot));
    Decisions decisions{config, nullptr, {{config->groups.front(), plan}}};
    decisions.mark_not_sent(not_sent);
    std::string text;
    for (const auto& ad : publish::encode_monitoring_ads(decisions, snapshot, {}, {}))
      ad.append_to(text) += '\n';
    return ads_in(text);
  };

  const auto resource = ads().at(1);
  CHECK(ads().at(0)["GlideFrontend_IdleJobs_Total"].integer() == 30);
  CHECK(resource.text("Name") == "A@g@f@vo.main");
  CHECK(resource.text("MyType") == "glideresource");
  CHECK(resource.text("Site") == "A");
  CHECK(resource["GlideFactoryConfigPerEntryMaxIdle"].integer() == 7);
  CHECK(resource["GlideFactoryMonitorStatusIdle"].integer() == 3);
  CHECK(resource["GlideClientMonitorJobsIdleEffective"].integer() == 28);
  CHECK(resource.text("GlideClientCurbCurbIdleGlideinsPerEntry") == "count=2, curb=2");
  CHECK(resource["PubKeyID"].is_undefined());
  CHECK(resource["GlideinParamX"].is_undefined());

  CHECK(resource["GlideClientMonitorGlideinsRequestIdle"].integer() > 0);
  not_sent[{"main", {"f", "A@g@f"}}] = "publishing fails";
  CHECK(ads().at(1)["GlideClientMonitorGlideinsRequestIdle"].integer() == 0);

  snapshot.ignored_schedds = {"s2"};
  CHECK(ads().at(0)["GlideFrontend_IdleJobs_Total"].is_undefined());
  CHECK(ads().at(1)["GlideClientMonitorJobsIdle"].is_undefined());
  CHECK(ads().at(1)["GlideClientMonitorGlideinsTotal"].integer() == 2);
  std::const_pointer_cast<Pool>(snapshot.pool)->young = {Failure::Kind::young_collector, "", ""};
  CHECK(ads().at(1)["GlideClientMonitorGlideinsTotal"].is_undefined());

  snapshot.ignored_schedds.clear();
  snapshot.pool = nullptr;
  CHECK(ads().at(0)["GlideFrontend_IdleJobs_Total"].is_undefined());
  CHECK(ads().at(1)["GlideClientMonitorJobsIdle"].is_undefined());
}

TEST_CASE("a slot that names only its entry casts doubt on no other") {
  PoolFixture pool;
  pool.add_entry("A");
  pool.add_entry("B");
  pool.add_slots(1, "A",
                 "GLIDECLIENT_Name = undefined; GLIDEIN_Name = undefined; GLIDEIN_Factory = undefined");
  pool.add_slots(1, "elsewhere", "GLIDECLIENT_Name = undefined; GLIDEIN_Factory = undefined");
  const auto config = config_with("groups: {main: {}}");
  const auto plan = plan_of(*config, pool.snapshot(*config));
  CHECK(plan.entries.at(0).counts->skipped_ad.contains("glidein_0@node"));
  CHECK(plan.entries.at(1).counts->skipped_ad.empty());
}

TEST_CASE("cores are busy, idle or retiring, and a failed pilot's report has none") {
  PoolFixture pool;
  pool.add_entry("A");
  pool.add_slots(1, "A",
                 "PartitionableSlot = true; Cpus = 5; Memory = 10; TotalSlots = 2; GLIDEIN_ToRetire = 1001");
  pool.add_slots(1, "A", "PartitionableSlot = true; Cpus = 7; TotalSlots = 2; GLIDEIN_ToRetire = 1000");
  pool.add_slots(2, "A", R"(SlotType = "Dynamic"; State = "Claimed"; Activity = "Busy"; Cpus = 3)");
  const auto failed =
      R"(State = "Drained"; Activity = "Retiring"; GLIDEIN_Failed = true; GLIDEIN_LAST_SCRIPT = )"s;
  pool.add_slots(1, "A", failed + R"("a.sh")");
  pool.add_slots(2, "A", failed + R"("b.sh")");
  const auto config = config_with("groups: {main: {}}");
  const auto slots = plan_of(*config, pool.snapshot(*config)).entries.at(0).counts->slots;
  CHECK(std::array{slots.cores.busy, slots.cores.idle, slots.cores.retiring} == std::array{6.0, 5.0, 7.0});
  CHECK(slots.pilots == 2);
  CHECK(slots.failure_reports == 3);
  CHECK(slots.failed_script == "b.sh");
}
