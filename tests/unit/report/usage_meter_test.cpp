#include <doctest/doctest.h>

#include "observed_pool.hpp"
#include "report/accounting/meter.hpp"

namespace glidepath::testing {
namespace {

using accounting::UsageRows;
using accounting::Use;

struct Metered : ObservedPool {
  static constexpr auto claimed = R"(State = "Claimed"; Activity = "Busy";)";

  Metered() { add_entry("A", R"(GLIDEIN_Site = "Lab"; GLIDEIN_CPUS = 8)"); }

  std::map<UnixTime, accounting::Accounts> cycle_at(UnixTime time) {
    now = time;
    const auto status = status_at(time);
    auto input = *status.input;
    if (!failing.empty()) input.snapshot.queues.at(failing) = nullptr;
    return meter.advance(input, *status.decisions);
  }

  /// What one second adds, as things now stand.
  accounting::Accounts one_second() {
    cycle_at(now + 1);
    return cycle_at(now + 1).begin()->second;
  }

  Use all_pilots() { return total_of(one_second().sites.core_seconds); }

  void add_named_slot(const std::string& name, const std::string& attributes) {
    add_slots(1, "A", attributes);
    collector_ads.back().set("Name", name);
  }

  /// A pilot of 8 cores and 2 GPUs, with dynamic slots of 4 cores and of 2 that have one GPU between them.
  void add_busy_pilot(const std::string& name, const std::string& attributes = "") {
    add_named_slot(
        "slot1@" + name,
        "PartitionableSlot = true; TotalSlotCpus = 8; Cpus = 2; TotalSlotGPUs = 2; GPUs = 1;" + attributes);
    add_named_slot("slot1_1@" + name, claimed + R"(SlotType = "Dynamic"; Cpus = 4)"s);
    add_named_slot("slot1_2@" + name, claimed + R"(SlotType = "Dynamic"; Cpus = 2)"s);
  }

  void run_on(const std::string& slot, const std::string& attributes, const std::string& schedd = "s1") {
    add_jobs(1, fmt::format(R"(JobStatus = 2; RemoteHost = "{}"; {})", slot, attributes), schedd);
  }

  void factory_runs(int pilots, UnixTime heard_at = 5) {
    count_pilots("A", 0, pilots, 0, fmt::format("LastHeardFrom = {}", heard_at));
    add_request("A");
  }

  static accounting::UsageKey of(const std::string& account) { return {"main", "", account}; }

  accounting::Meter meter;
  UnixTime now = 10000;
  std::string failing;
};

TEST_CASE_FIXTURE(Metered, "core-seconds go to their hour, group and site, even while the Factory fails") {
  const accounting::UsageKey at_lab{"main", "Lab"};
  add_slots(3, "A", claimed);
  add_slots(2, "A");
  add_slots(1, "A", "GLIDEIN_ToRetire = 5");
  add_slots(1, "Invented");
  cycle_at(3580);
  factory_fails = true;
  const auto hours = cycle_at(3640);
  CHECK(hours.at(0).sites.known_seconds == 20);
  CHECK(hours.at(3600).sites.core_seconds.at(at_lab).busy == 3 * 40);
  CHECK(hours.at(3600).sites.absent_known_seconds == 40);
  CHECK(cycle_at(3700).at(3600).sites.absent_known_seconds == 0);
  const auto& total = meter.total().core_seconds;
  CHECK(total.at(at_lab) == Use{.busy = 3 * 120, .idle = 2 * 120, .retiring = 120});
  CHECK(total.at({"main", "(other)"}).idle == 120);
}

TEST_CASE_FIXTURE(Metered, "time with no sight of the pool, or with no cycle, is unknown") {
  cycle_at(60);
  pool_fails = true;
  CHECK(cycle_at(120).empty());
  pool_fails = false;
  CHECK(cycle_at(180).empty());
  CHECK(cycle_at(1180).empty());
  CHECK(meter.unknown_seconds() == 1120);
  CHECK(cycle_at(1240).at(0).sites.known_seconds == 60);
}

TEST_CASE_FIXTURE(Metered, "a job is charged once for the slot that it holds in a pilot of ours") {
  add_busy_pilot("p@node");
  add_named_slot("static@node", claimed + "Cpus = 3; GPUs = 1"s);
  add_named_slot("theirs@node", claimed + R"(GLIDECLIENT_Name = "other.main")"s);
  run_on("slot1_1@p@node",
         R"(Owner = "ann"; ProjectName = "dark"; AcctGroup = "x"; RequestCpus = 1; RequestGPUs = 9)");
  run_on("slot1@p@node", R"(Owner = "bob"; AcctGroup = "dark"; RequestCpus = 64)", "s2");
  run_on("static@node", R"(Owner = "ann")");
  run_on("static@node", R"(Owner = "late")", "s2");
  run_on("theirs@node", R"(Owner = "eve")");
  const auto second = one_second();
  CHECK(total_of(second.sites.core_seconds) == Use{.busy = 9, .idle = 2, .busy_gpus = 2, .free_gpus = 1});
  CHECK(second.owners.core_seconds ==
        UsageRows{{of("ann"), {.busy = 7, .busy_gpus = 2}}, {of("bob"), {.busy = 2}}});
  CHECK(second.projects.core_seconds ==
        UsageRows{{of("dark"), {.busy = 6, .busy_gpus = 1}}, {of(""), {.busy = 3, .busy_gpus = 1}}});

  failing = "s1";
  const auto blind = one_second();
  CHECK(total_of(blind.sites.core_seconds).busy == 9);
  CHECK_FALSE(blind.owners.core_seconds.contains(of("ann")));
}

TEST_CASE_FIXTURE(Metered, "an odd project is unknown, and neither splits nor skips a job") {
  const std::vector<std::string> projects{"error",       "{1}",        '"' + std::string(129, 'x') + '"',
                                          R"("a\033b")", "\"(idle)\"", "42"};
  for (const auto& project : projects) {
    const auto slot = fmt::format("s{}@node", collector_ads.size());
    add_named_slot(slot, claimed);
    run_on(slot, R"(Owner = "ann"; ProjectName = )" + project);
    add_jobs(1, R"(Owner = "ann"; ProjectName = )" + project);
  }
  const auto queue = snapshot(*config).queues.at("s1");
  REQUIRE(queue->shapes.size() == 1);
  CHECK(queue->shapes[0].unreadable.empty());
  const auto second = one_second();
  CHECK(second.owners.core_seconds.at(of("ann")).busy == 6);
  CHECK(second.projects.core_seconds == UsageRows{{of("\\(idle)"), {.busy = 1}}, {of("42"), {.busy = 1}}});

  const auto before =
      std::exchange(config, config_with("groups: {main: {}}\naccounting: {project: toUpper(Owner)}"));
  CHECK_FALSE(same_queries(*before, *config));
  CHECK(one_second().projects.core_seconds == UsageRows{{of("ANN"), {.busy = 6}}});
  CHECK_THROWS(config_with("groups: {main: {}}\naccounting: {project: job.Owner}"));
  CHECK_THROWS(config_with("groups: {main: {}}\naccounting: {project: random()}"));
}

TEST_CASE_FIXTURE(
    Metered, "pilots that fail or never join are charged by their Factory's count, while that is kept up") {
  entries.back().set("GLIDEIN_Resource_Slots", "GPUs,2,type=main"s);
  add_slots(2, "A", R"(State = "Drained"; Activity = "Retiring"; GLIDEIN_Failed = true)");
  factory_runs(3);
  CHECK(one_second().sites.core_seconds == UsageRows{{{"main", "Lab"}, {.absent = 24, .absent_gpus = 6}}});
  add_busy_pilot("p@node");
  CHECK(all_pilots().absent == 16);
  CHECK(one_second().sites.absent_known_seconds == 1);

  SUBCASE("the request was withdrawn") { count_pilots("A", 0, 3, 0); }
  SUBCASE("the Factory has died") { now += 1800; }
  CHECK(all_pilots().absent == 0);
  CHECK(one_second().sites.absent_known_seconds == 0);

  factory_runs(3, 6);
  CHECK(all_pilots().absent == 16);
}

TEST_CASE_FIXTURE(Metered,
                  "the ads of a dead pilot are not charged, and those of one that is yet to be counted are") {
  add_busy_pilot("quiet@node", "LastHeardFrom = 9700");
  add_busy_pilot("fresh@node", "LastHeardFrom = 9990");
  run_on("slot1_1@quiet@node", R"(Owner = "ann")");
  factory_runs(1);
  CHECK(all_pilots().cores() == 16);
  factory_runs(2);
  CHECK(one_second().owners.core_seconds.size() == 1);

  SUBCASE("its Factory sees it end") { factory_runs(1); }
  SUBCASE("it is overdue") {
    client_status.clear();
    now += 200;
  }
  CHECK(all_pilots() == Use{.busy = 6, .idle = 2, .busy_gpus = 1, .free_gpus = 1});
  CHECK(one_second().owners.core_seconds.empty());

  add_schedd_ad("s1", "LastHeardFrom = 99999");
  CHECK(all_pilots().cores() == 8);
}

TEST_CASE_FIXTURE(Metered,
                  "a count that falls by one ends one pilot, however many the Factory leaves uncounted") {
  for (const auto* name : {"a@node", "b@node", "c@node", "d@node"})
    add_busy_pilot(name, "LastHeardFrom = 9900");
  factory_runs(2);
  CHECK(all_pilots().cores() == 32);
  factory_runs(1);
  CHECK(all_pilots().cores() == 24);
}

TEST_CASE_FIXTURE(Metered, "absent pilots are unknown when a Factory's ads have gone from its collector") {
  factory_runs(3);
  REQUIRE(one_second().sites.absent_known_seconds == 1);
  client_status.clear();
  CHECK(one_second().sites.absent_known_seconds == 0);
  SUBCASE("the count returns") { factory_runs(0, 6); }
  SUBCASE("it stays away") { now += 1800; }
  cycle_at(now + 1);
  CHECK(one_second().sites.absent_known_seconds == 1);
  client_status.clear();
  entries.clear();
  CHECK(one_second().sites.absent_known_seconds == 0);
}

TEST_CASE_FIXTURE(Metered, "a dynamic slot that outlasts its partitionable one is not charged") {
  add_named_slot("slot1_1@dead@node", claimed + R"(SlotType = "Dynamic"; Cpus = 4)"s);
  run_on("slot1_1@dead@node", R"(Owner = "ann")");
  factory_runs(1);
  CHECK(all_pilots() == Use{.absent = 8});
  CHECK(one_second().owners.core_seconds.empty());
}

TEST_CASE_FIXTURE(Metered, "a fall in the count that pilots explain by leaving ends no other pilot") {
  for (const auto* name : {"a@node", "b@node", "c@node"}) add_busy_pilot(name, "LastHeardFrom = 9900");
  factory_runs(3);
  CHECK(all_pilots().cores() == 24);
  collector_ads.resize(collector_ads.size() - 3);
  one_second();
  factory_runs(2);
  add_busy_pilot("new@node", "LastHeardFrom = 10004");
  CHECK(all_pilots().cores() == 24);
  factory_runs(1);
  CHECK(all_pilots().cores() == 16);
}

TEST_CASE_FIXTURE(Metered, "hours go to their tier at its price, also once the entry is out of sight") {
  const auto configure = [&](const std::string& group, const std::string& price) {
    config = config_with(fmt::format(
        "groups: {{main: {{{}}}}}\npolicy: packing\ntiers: {{paid: {{entries: 'Site == \"A\"', price: {}}}}}",
        group, price));
  };
  const accounting::UsageKey paid{"main", "Lab", "paid"};
  configure("", "entry.GLIDEIN_CPUS / 4");
  add_entry("B");
  add_slots(1, "B");
  add_busy_pilot("p@node");
  factory_runs(3);
  const auto rows = one_second().sites.core_seconds;
  CHECK(rows.at(paid).cores() == 24);
  CHECK(rows.at(paid).cost == 6);
  CHECK(rows.at({"main", "B", ""}) == Use{.idle = 1});

  configure("entries: false", "entry.Missing");
  CHECK(one_second().sites.core_seconds.at(paid).unpriced == 3);
  configure("", "5");
  one_second();
  factory_fails = true;
  CHECK(one_second().sites.core_seconds.at(paid).cost == 5);
  meter = accounting::Meter(meter.sites());
  CHECK(one_second().sites.core_seconds.at({"main", "Lab", "(unknown)"}).cores() == 8);
}

}  // namespace
}  // namespace glidepath::testing
