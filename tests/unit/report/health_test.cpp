#include <doctest/doctest.h>

#include "cycle/drains.hpp"
#include "cycle/operator_command.hpp"
#include "cycle/saved_state.hpp"
#include "observed_pool.hpp"
#include "report/health/problem_tracker.hpp"

namespace glidepath::testing {
namespace {

using Names = std::vector<std::string_view>;
const GroupEntry at_a{"main", {"f", "A@g@f"}};

/// One entry, a cycle a minute, and the default patience of half an hour.
struct Site : ObservedPool {
  Site() { add_entry("A", R"(GLIDEIN_Site = "Lab"; GLIDEIN_TrustDomain = "grid")"); }

  /// The problems after so many more cycles.
  Names after(int minutes) {
    for (; minutes > 0; --minutes) {
      const auto status = status_at(now += 60);
      std::const_pointer_cast<cycle::CycleInput>(status.input)->now.unix_time += clock_error;
      tracker.update(*status.input, *status.decisions, report::pool_use(status.input->snapshot, *config));
      last = status.decisions;
      if (remembers) memory = last->groups.at(0).plan->memory;
    }
    Names names;
    for (auto problems = tracker.problems(); const auto& each : problems[at_a].problems)
      names.push_back(glidepath::to_string(each.name));
    return names;
  }

  [[nodiscard]] health::Problem problem() const { return tracker.problems().at(at_a).problems.at(0); }

  UnixTime now = 0;
  UnixTime clock_error = 0;
  bool remembers = false;
  DecisionsPtr last;
  health::ProblemTracker tracker;
};

TEST_CASE_FIXTURE(Site,
                  "held pilots are a problem although their count swings to zero, until they stay away") {
  for (int swing = 0; swing < 4; ++swing) {
    count_pilots("A", 4, 0, 3);
    CHECK(after(1).empty());
    count_pilots("A", 4, 0, 0);
    CHECK(after(8).empty());
  }
  count_pilots("A", 4, 0, 3);
  CHECK(after(1) == Names{"held"});
  CHECK(problem().since == 60);
  count_pilots("A", 4, 1, 0);
  CHECK(after(30) == Names{"held"});
  CHECK(after(1).empty());
}

TEST_CASE_FIXTURE(Site, "one held pilot that is soon gone is no problem") {
  count_pilots("A", 0, 1, 1);
  after(1);
  count_pilots("A", 0, 1, 0);
  for (int minute = 0; minute < 40; ++minute) CHECK(after(1).empty());
}

TEST_CASE_FIXTURE(Site, "a jump of the clock neither begins nor ends a problem, nor moves its start") {
  UnixTime jump = 0;
  bool restarts = false;
  SUBCASE("two years ahead") { jump = 63'000'000; }
  SUBCASE("an hour behind") { jump = -3600; }
  SUBCASE("ahead from a restart") { jump = 63'000'000, restarts = true; }
  const auto with_wrong_clock = [&] {
    if (restarts) tracker = health::ProblemTracker::from_json(tracker.to_json());
    clock_error = jump;
    auto names = after(4);
    clock_error = 0;
    return names;
  };
  now = 100'000;
  count_pilots("A", 4, 0, 3);
  after(1);
  CHECK(with_wrong_clock().empty());
  CHECK(after(30) == Names{"held"});
  count_pilots("A", 4, 1, 0);
  CHECK(with_wrong_clock() == Names{"held"});
  CHECK(after(1) == Names{"held"});
  CHECK(problem().since == 100'060);
}

TEST_CASE_FIXTURE(Site, "a Factory that submits nothing counts as held only at its held limit") {
  count_pilots("A", 0, 0, 0, "GlideinMonitorRequestedIdle = 20; GlideinMonitorRequestedAdjustedIdle = 0");
  entries[0].set("GlideinConfigPerEntryMaxHeld", std::int64_t{8});
  entries[0].set("GlideinMonitorTotalStatusHeld", std::int64_t{2});
  CHECK(after(31).empty());
  entries[0].set("GlideinMonitorTotalStatusHeld", std::int64_t{12});
  CHECK(after(31) == Names{"held"});
  CHECK(problem().detail.contains("its limit is 8"));
}

TEST_CASE_FIXTURE(Site, "pilots that never start, and then never join") {
  count_pilots("A", 4, 0, 0, "GlideinMonitorStatusWait = 4");
  CHECK(after(30).empty());
  CHECK(after(1) == Names{"not_starting"});
  CHECK(problem().detail.contains("the site has accepted none; a full site looks the same"));
  count_pilots("A", 4, 4, 0);
  CHECK(after(31).empty());
  count_pilots("A", 4, 5, 0);
  CHECK(after(31) == Names{"not_joining"});

  SUBCASE("neither blindness nor a restart ends it") {
    const auto since = problem().since;
    tracker = health::ProblemTracker::from_json(Json::parse(dump(tracker.to_json())));
    pool_fails = true;
    CHECK(after(40) == Names{"not_joining"});
    pool_fails = false;
    factory_fails = true;
    CHECK(after(40) == Names{"not_joining"});
    factory_fails = false;
    CHECK(after(1) == Names{"not_joining"});
    CHECK(problem().since == since);
  }
  SUBCASE("it outlasts a token that has expired") {
    add_jobs(9);
    skipped[at_a] = "the token expired";
    CHECK(after(120) == Names{"not_joining", "not_sent"});
    skipped.clear();
    CHECK(after(1) == Names{"not_joining"});
  }
  SUBCASE("it outlasts a restart of the Factory's collector") {
    const auto offered = std::exchange(entries, {});
    client_status.clear();
    CHECK(after(5) == Names{"not_joining"});
    entries = offered;
    CHECK(after(5) == Names{"not_joining"});
  }
  SUBCASE("it does not outlast its entry for long") {
    entries.clear();
    CHECK(after(32) == Names{"stranded"});
  }
  SUBCASE("a slot ends it") {
    add_slots(1, "A");
    CHECK(after(1).empty());
  }
  SUBCASE("a failure report is no slot, and names the script") {
    add_slots(
        2, "A",
        R"(State = "Drained"; Activity = "Retiring"; GLIDEIN_Failed = true; GLIDEIN_LAST_SCRIPT = "x.sh")");
    CHECK(after(31) == Names{"failing_validation", "not_joining"});
    CHECK(problem().detail.contains("x.sh"));
  }
}

TEST_CASE_FIXTURE(Site, "beside running pilots, only a queue that the site does not accept is a problem") {
  add_slots(9, "A");
  count_pilots("A", 4, 9, 0, "GlideinMonitorStatusWait = 1");
  CHECK(after(40).empty());
  count_pilots("A", 4, 8, 0, "GlideinMonitorStatusWait = 4");
  CHECK(after(31) == Names{"not_starting"});
  count_pilots("A", 4, 9, 0, "GlideinMonitorStatusWait = 4");
  CHECK(after(1).empty());
}

TEST_CASE_FIXTURE(Site, "a site where no pilot joins stays sick while packing only probes it") {
  config = config_with("policy: packing\ngroups: {main: {}}");
  count_pilots("A", 0, 1, 0);
  CHECK(after(40).empty());
  count_pilots("A", 0, 60, 0);
  after(10);
  for (const int running : {1, 0, 1}) {
    count_pilots("A", 0, running, 0);
    after(10);
  }
  CHECK(after(1) == Names{"not_joining"});
  count_pilots("A", 0, 0, 0);
  CHECK(after(20) == Names{"not_joining"});
  SUBCASE("until a pilot joins") {
    add_slots(1, "A");
    CHECK(after(1).empty());
  }
  SUBCASE("or none has run for a while") { CHECK(after(11).empty()); }
}

TEST_CASE_FIXTURE(Site, "under packing, an idle limit starves no job that fits no free slot") {
  config = config_with("policy: packing\ngroups: {main: {idle_vms_per_entry: {max: 1, curb: 1}}}");
  entries[0].set("GLIDEIN_MaxMemMBs", std::int64_t{8000});
  add_slots(2, "A", "Memory = 2000");
  add_jobs(3, "RequestCpus = 1; RequestMemory = 4000");
  add_jobs(1, "RequestCpus = 1; RequestMemory = 1000");
  CHECK(after(31).empty());
}

TEST_CASE_FIXTURE(Site, "an expired token strands only queued pilots, and the remedy is to replace it") {
  skipped[at_a] = "the token expired";
  add_slots(3, "A");
  count_pilots("A", 0, 3, 0);
  CHECK(after(40).empty());
  count_pilots("A", 2, 3, 0);
  CHECK(after(31) == Names{"stranded"});
  CHECK(problem().detail.ends_with("the token expired"));
  CHECK(problem().remedy.starts_with("replace a credential"));
  add_jobs(1);
  CHECK(after(1) == Names{"not_sent"});
  CHECK(problem().remedy.starts_with("replace a credential"));
}

TEST_CASE_FIXTURE(Site,
                  "a request that the Factory never acknowledges is a problem, even one for no pilots") {
  CHECK(after(40).empty());  // None stands in its collector yet.
  add_request("A");
  CHECK(after(30).empty());
  CHECK(after(1) == Names{"not_submitted"});
  CHECK(problem().remedy.contains("the security name vo under the identity vo@f"));

  SUBCASE("a count for another entry clears our name") {
    add_pilot_counts("B", 0, 0);
    CHECK(after(1) == Names{"not_submitted"});
    CHECK(problem().remedy.contains("whether the entry allows"));
  }
  SUBCASE("a restart keeps it") {
    tracker = health::ProblemTracker::from_json(Json::parse(dump(tracker.to_json())));
    CHECK(after(1) == Names{"not_submitted"});
  }
  SUBCASE("any count ends it") {
    add_pilot_counts("A", 0, 0);
    CHECK(after(1).empty());
  }
  SUBCASE("a pilot that joins ends it") {
    add_slots(1, "A");
    CHECK(after(1).empty());
  }
}

TEST_CASE_FIXTURE(Site, "a Factory that queues nothing is a problem, with the cause that its ads tell") {
  const auto count = [&](int idle, int running, const std::string& more = "") {
    count_pilots("A", idle, running, 0, more);
    add_request("A");
  };
  count(0, 0);
  CHECK(after(40).empty());
  add_jobs(50);
  CHECK(after(30).empty());
  CHECK(after(1) == Names{"not_submitted"});
  CHECK(problem().remedy.contains("condor_submit"));

  count(0, 0, "GlideinMonitorRequestedIdle = 5; GlideinMonitorRequestedAdjustedIdle = 0");
  after(1);
  CHECK(problem().remedy.contains("downtime"));
  entries[0].set("GlideinConfigPerEntryMaxGlideins", "100"s);
  entries[0].set("GlideinMonitorTotalStatusRunning", std::int64_t{100});
  after(1);
  CHECK(problem().detail.ends_with("its limits there leave room for 0 of ours, and 0 run"));

  SUBCASE("until one is queued") { count(1, 0); }
  SUBCASE("or one runs that no count saw queued") { count(0, 1); }
  SUBCASE("or the entry is down") { entries[0].set("GLIDEIN_In_Downtime", true); }
  CHECK(after(1).empty());
}

TEST_CASE_FIXTURE(Site,
                  "a follower judges a site by the leader's requests, and knows its problems at a takeover") {
  followed = {"f"};
  add_jobs(50);
  count_pilots("A", 0, 0, 0);
  add_request("A");
  CHECK(after(40).empty());
  client_status.back().set("ReqIdleGlideins", std::int64_t{5});
  client_status.back().set("ReqMaxGlideins", std::int64_t{50});
  CHECK(after(31) == Names{"not_submitted"});
  followed.clear();
  CHECK(after(1) == Names{"not_submitted"});
}

TEST_CASE_FIXTURE(Site, "requests too brief for a Factory to see are no problem") {
  count_pilots("A", 0, 0, 0);
  add_request("A");
  for (int round = 0; round < 4; ++round) {
    add_jobs(9);
    CHECK(after(1).empty());
    jobs["s1"].clear();
    CHECK(after(20).empty());
  }
}

TEST_CASE_FIXTURE(Site, "not_submitted comes and stays while packing moves its request among the entries") {
  config = config_with("policy: packing\ngroups: {main: {}}");
  remembers = true;
  add_jobs(6, "RequestCpus = 1; RequestMemory = 1000");
  entries.clear();
  for (const auto* name : {"A", "B", "C", "D", "E", "F"}) {
    add_entry(name, "GLIDEIN_CPUS = 8");  // So one pilot is enough.
    add_pilot_counts(name, 0, 0);
    add_request(name);
  }
  std::set<GroupEntry> sick;
  std::string asked_at_a;
  for (int minute = 0; minute < 300; ++minute) {
    after(1);
    const auto problems = tracker.problems();
    for (const auto& where : sick) REQUIRE(problems.contains(where));
    for (const auto& [where, at_entry] : problems) sick.insert(where);
    if (minute >= 35) REQUIRE_FALSE(sick.empty());
    asked_at_a += last->groups.at(0).entries.at(0).idle > 0 ? '+' : '-';
  }
  INFO(asked_at_a);
  CHECK(asked_at_a.contains("+-"));
  CHECK(asked_at_a.contains("-+"));
  CHECK(sick.contains(at_a));
}

TEST_CASE_FIXTURE(Site, "blindness starts no problem") {
  count_pilots("A", 0, 9, 0);
  after(1);
  pool_fails = true;
  CHECK(after(40).empty());
  pool_fails = false;
  CHECK(after(1).empty());
}

TEST_CASE_FIXTURE(Site, "idle slots that are too small starve the jobs") {
  entries[0].set("GLIDEIN_CPUS", std::int64_t{8});
  add_jobs(2, "RequestCpus = 8");
  add_slots(10, "A", "Memory = 2000");
  CHECK(after(31) == Names{"starved"});
}

TEST_CASE_FIXTURE(Site, "queued pilots stay stranded after the Factory's count of them has expired") {
  count_pilots("A", 4, 0, 0);
  after(1);
  config = config_with("groups: {main: {entries: 'false'}}");
  after(15);
  client_status.clear();
  CHECK(after(16) == Names{"stranded"});
  CHECK(problem().remedy.contains("drain --group main --entry A"));
  report::Observations observed;
  observed.problems = tracker.problems();
  const auto row = json_of(status_at(now), observed)["groups"][0]["entries"].at(0);
  CHECK(row["pilots"]["idle"] == 4);
  CHECK(row["site"] == "Lab");
  now += 86400;
  CHECK(after(1).empty());
}

TEST_CASE("problems.json keeps its keys, and one of release 0.1.0 is read") {
  auto stored = Json::parse(R"({"entries": [{"group": "main", "factory": "f", "entry": "A@g@f", "site": "Lab",
      "pilots": [4, 0, null], "counted_at": 90, "episodes": {"held": {"since": 60, "began": 30, "last_seen": 90,
      "is_problem": true, "detail": "3 held", "remedy": "ask"}}}]})");
  CHECK(health::ProblemTracker::from_json(stored).to_json() == stored);
  stored["entries"][0]["episodes"]["held"].erase("began");
  CHECK(health::ProblemTracker::from_json(stored).to_json()["entries"][0]["episodes"]["held"]["began"] == 60);
}

TEST_CASE_FIXTURE(Site, "a request that cannot be sent is a problem at once, and stops the headline") {
  CHECK(json_of(status_at(1))["requests"]["state"] == "no_demand");
  add_jobs(9);
  CHECK(json_of(status_at(1))["requests"]["state"] == "requesting");
  skipped[at_a] = "the token expired";
  const auto json = json_of(status_at(1));
  CHECK(json["gate"]["open"] == true);
  CHECK(json["requests"]["state"] == "stopped");
  CHECK(json["requests"]["obstacles"][0]["detail"] == "the token expired");
  CHECK(json["groups"][0]["entries"][0]["problems"][0]["name"] == "not_sent");
  add_entry("B");
  CHECK(json_of(status_at(1))["requests"]["state"] == "impaired");
}

TEST_CASE_FIXTURE(Site, "a failing Factory leaves its rows as old, and no job is called unmatched") {
  add_jobs(9);
  report::Observations observed;
  observed.last_answers["f"] = {status_at(60).decisions, 60};
  factory_fails = true;
  const auto group = json_of(status_at(120), observed)["groups"][0];
  CHECK(group["unmatched_jobs"].is_null());
  CHECK(group["old_request"]["idle"] == 3);
  CHECK(group["old_entries"][0]["as_of"] == "1970-01-01T00:01:00Z");
}

TEST_CASE_FIXTURE(Site, "a drain goes on until the Factory has had time to count every credential's pilots") {
  config =
      config_with("groups: {main: {}}\ncredentials: [{type: scitoken, file: a}, {type: scitoken, file: b}]");
  count_pilots("A", 0, 0, 0);
  cycle::DrainWatch watch;
  const auto finishes_at = [&](UnixTime minute, const Result<Validity>& second = Validity{}) {
    auto status = status_at(60 * minute);
    const auto published = std::make_shared<PublishResult>();
    published->expiries.add("scitoken", "a", Validity{});
    published->expiries.add("scitoken", "b", second);
    status.publish_results["f"] = published;
    watch.note_credentials(status);
    return watch.is_finished({.scope = {.site = "Lab"}, .end = {}}, status, status.input->snapshot);
  };
  CHECK(finishes_at(0));
  CHECK_FALSE(finishes_at(11, fail("it expired")));
  CHECK_FALSE(finishes_at(30, fail("it expired")));
  CHECK_FALSE(finishes_at(31));
  CHECK_FALSE(finishes_at(40));
  CHECK(finishes_at(41));

  CHECK_FALSE(finishes_at(50, fail("it expired")));
  CHECK_FALSE(finishes_at(51));
  cycle::State state;
  state.uncounted_credentials = watch.uncounted(status_at(60 * UnixTime{52}));
  watch = cycle::DrainWatch(cycle::decode_state(cycle::encode(state)).value().uncounted_credentials);
  CHECK_FALSE(finishes_at(53));
  CHECK(finishes_at(63));
}

TEST_CASE_FIXTURE(Site, "a downtime in the configuration covers a site, and its row says why") {
  config = config_with(
      "groups: {main: {}}\ndowntimes: [{site: 'L*', until: 1970-01-01T01:10:00+01:00, reason: cooling}]");
  add_entry("B");
  orders = with_configured_downtimes({}, *config, 1);
  const auto rows = json_of(status_at(1))["groups"][0]["entries"];
  CHECK(rows[0]["notes"][0]["detail"] == "by the configuration until 1970-01-01T00:10:00Z: cooling");
  CHECK(rows[1]["down"] == false);
  CHECK(with_configured_downtimes({}, *config, 601).downtimes.empty());

  for (const auto& [item, complaint] :
       {std::pair{"{reason: x}", "needs a site"}, std::pair{"{site: ''}", "site"},
        std::pair{"{group: mian}", "did you mean 'main'"},
        std::pair{"{site: A, from: tomorrow}", "not a time"}}) {
    const auto text = fmt::format("{}groups: {{main: {{}}}}\ndowntimes: [{}]", config_head, item);
    CHECK(config::load("g.yaml", text).errors.at(0).contains(complaint));
  }
}

TEST_CASE("a downtime file is read whatever saved it, or refused with the cause") {
  const std::string period = "2027-03-01T08:00:00-06:00 None";
  for (const auto& text : {"#Start End\r" + period + "\r", "\xef\xbb\xbf" + period + "\r\n", period})
    CHECK(cycle::parse_downtime_file(text).value().size() == 1);
  CHECK(cycle::parse_downtime_file("#\r#\rsoon").error().starts_with("line 3 "));
  CHECK(cycle::parse_downtime_file(period + " SiteA All All # one site")
            .error()
            .contains("a Factory's downtime file"));
  CHECK(cycle::parse_downtime_file("\xff\xfe#\0"s).error().contains("UTF-16"));
}

}  // namespace
}  // namespace glidepath::testing
