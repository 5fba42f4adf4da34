#include <doctest/doctest.h>

#include "observed_pool.hpp"
#include "report/monitor/history.hpp"
#include "report/monitor/metrics.hpp"

namespace glidepath::testing {
namespace {

TEST_CASE_FIXTURE(ObservedPool, "a status is read back from its JSON whole, or refused") {
  add_entry("A");
  add_jobs(9);
  count_pilots("A", 4, 2, 1);
  skipped[{"main", {"f", "A@g@f"}}] = "the token expired";
  orders.downtimes = {{.scope = {.site = "Lab"}, .start = 90, .end = UnixTime{1} << 40U, .reason = "cooling"},
                      {.scope = {}, .start = 0, .end = UnixTime{1} << 60U}};
  auto status = status_at(60);
  status.gate_reasons = {{Reason::Kind::source_failed, "schedd s1", "refused", "mend it"}};
  status.sources[{SourceId::Kind::schedd, "s1"}].latest = Failure{Failure::Kind::timeout, "slow", "wait"};
  status.warnings = {{Warning::Kind::no_entries, "none"}};
  auto json = json_of(status);
  CHECK(json["orders"][0]["until"] == "36812-02-20T00:36:16Z");
  CHECK_FALSE(json["orders"][1].contains("reason"));
  CHECK(to_json(report::status_from_json(json).value()) == json);

  SUBCASE("for a missing field") { json["groups"][0].erase("slots"); }
  SUBCASE("for an unknown word") { json["groups"][0]["view"] = "dim"; }
  SUBCASE("for another type") { json["sources"] = 7; }
  CHECK(report::status_from_json(json).error().contains("restart the service"));
}

TEST_CASE("the gate's reasons that one remedy mends are one cause, and failures come before waits") {
  using enum Reason::Kind;
  const auto gate = report::gate_report({{no_answer_yet, "pool p", "", "wait"},
                                         {source_failed, "factory f", "reading", "mend the token"},
                                         {source_failed, "factory f", "publishing", "mend the token"},
                                         {source_failed, "schedd a", "", "mend the token"},
                                         {source_failed, "schedd b", "", "start it"},
                                         {schedd_vanished, "schedd c", "", "ignore c"},
                                         {schedd_vanished, "schedd d", "", "ignore d"}});
  std::string causes;
  for (const auto& [first, others, transient] : gate.causes)
    causes += fmt::format("{}+{}{};", first.source, others, transient ? " passes" : "");
  CHECK(causes == "factory f+1;schedd b+0;schedd c+1;pool p+0 passes;");
}

TEST_CASE_FIXTURE(ObservedPool,
                  "a request that is not sent counts as nothing, and its reason is given once") {
  add_entry("A");
  skipped[{"main", {"f", "A@g@f"}}] = "the token expired";
  const auto group = [&] { return report::build_report(status_at(60)).groups.at(0); };
  CHECK(group().entries->at(0).not_sent_note == "the token expired");

  add_jobs(9);
  const auto row = group().entries->at(0);
  CHECK(row.problems.at(0).detail.ends_with("the token expired"));
  CHECK_FALSE(row.not_sent_note);
  CHECK(row.request.max > 0);
  CHECK(row.sent.max == 0);
  CHECK(group().request.max == 0);
}

/// One entry, which its Factory counts.
struct CountedEntry : ObservedPool {
  CountedEntry() {
    add_entry("A");
    count_pilots("A", 4, 2, 0);
    add_request("A");
  }

  [[nodiscard]] report::Report shown() const { return report::build_report(status_at(60)); }
  [[nodiscard]] report::GroupReport group() const { return shown().groups.at(0); }
  [[nodiscard]] bool has_metric(std::string_view text) const {
    return monitor::metrics_of(shown(), {}).contains(fmt::format("\nglidepath_{}", text));
  }

  [[nodiscard]] std::string lower_bounds() const {
    const auto [of_jobs, slots, pilots, requests] = group().lower_bounds;
    return fmt::format("{}{}{}{}", of_jobs ? "jobs " : "", slots ? "slots " : "", pilots ? "pilots " : "",
                       requests ? "requests " : "");
  }
};

TEST_CASE_FIXTURE(CountedEntry, "figures are exact where everything can be seen") {
  SUBCASE("as a rule") {}
  SUBCASE("beside an entry that no credential ever fitted") {
    add_entry("B");
    skipped[{"main", {"f", "B@g@f"}}] = "no credential fits";
  }
  SUBCASE("when the ignored schedd is another group's") { ignored_schedds = {"s3"}; }
  CHECK(lower_bounds().empty());
  CHECK(shown().all_sites_seen);
  CHECK(has_metric(R"(group_idle_jobs{group="main"} 0)"));
  CHECK(has_metric(R"(group_lower_bound{group="main",figures="jobs"} 0)"));
}

TEST_CASE_FIXTURE(CountedEntry, "an ignored schedd makes the counts of jobs lower bounds") {
  add_jobs(9);
  ignored_schedds = {"s1"};
  CHECK(lower_bounds() == "jobs ");
  CHECK(group().view == Visibility::partial);
  CHECK(has_metric(R"(group_lower_bound{group="main",figures="jobs"} 1)"));
  CHECK_FALSE(has_metric("group_idle_jobs"));
  CHECK_FALSE(has_metric("entry_idle_jobs"));
  add_jobs(2, "", "s2");
  CHECK(has_metric(R"(group_idle_jobs{group="main"} 2)"));
}

TEST_CASE_FIXTURE(CountedEntry, "a job that cannot be read counts in its group, and may be any entry's") {
  add_jobs(1, "RequestCpus = {1, 2}");
  CHECK(lower_bounds().empty());
  CHECK(group().idle_jobs == 1);
  CHECK(group().entries->at(0).idle_jobs_is_lower_bound);
  CHECK_FALSE(has_metric("entry_idle_jobs"));
}

TEST_CASE_FIXTURE(CountedEntry, "a young pool collector gives no exact zero") {
  pool_is_young = true;
  CHECK(lower_bounds() == "jobs slots ");
  CHECK_FALSE(shown().all_sites_seen);
  CHECK_FALSE(has_metric("group_slots"));
  CHECK_FALSE(has_metric("entry_slots"));
}

TEST_CASE_FIXTURE(CountedEntry, "a slot's ad that cannot be read makes the count of slots a lower bound") {
  add_slots(1, "A", "Cpus = {1}");
  CHECK(lower_bounds() == "slots ");
}

TEST_CASE_FIXTURE(CountedEntry, "the sums of pilots are lower bounds while any entry's count is missing") {
  std::string also;
  SUBCASE("one entry has none") {
    add_entry("B");
    CHECK(group().pilots->idle == 4);
    CHECK_FALSE(has_metric("group_held_pilots"));
  }
  SUBCASE("it is no longer kept up") {
    count_pilots("A", 4, 2, 0);
    skipped[{"main", {"f", "A@g@f"}}] = "the token expired";
    CHECK_FALSE(group().pilots);
  }
  SUBCASE("the Factory's collector has restarted") {
    add_jobs(9);
    entries.clear();
    client_status.clear();
    CHECK_FALSE(group().unmatched_jobs);
  }
  SUBCASE("it fails") {
    factory_fails = true;
    also = "requests ";
  }
  CHECK(lower_bounds() == "pilots " + also);
  CHECK_FALSE(shown().all_sites_seen);
}

TEST_CASE_FIXTURE(CountedEntry, "a pilot's report that it failed is no slot") {
  add_slots(3, "A");
  for (const auto* entry : {"A", "Unselected"})
    add_slots(2, entry, R"(State = "Drained"; Activity = "Retiring"; GLIDEIN_Failed = true)");
  CHECK(group().slots == 3);
  CHECK(group().entries->at(0).slots == 3);
}

TEST_CASE_FIXTURE(CountedEntry, "a limit is told in the unit that the policy counts") {
  add_jobs(9);
  add_slots(2, "A");
  for (const auto& [policy, counted] : {std::pair{"classic", "2 slots"}, {"packing", "2 pilots"}}) {
    config = config_with(
        fmt::format("policy: {}\ngroups: {{main: {{running_glideins_per_entry: {{max: 2}}}}}}", policy));
    CHECK(group().entries->at(0).notes.at(0).detail.contains(counted));
  }
}

TEST_CASE_FIXTURE(CountedEntry, "a downtime with no reason is put down to whoever declared it") {
  std::string by;
  SUBCASE("the file") {
    orders.downtimes = {{.scope = {}, .end = {}, .configured = true}};
    by = "the configuration";
  }
  SUBCASE("an order") {
    orders.downtimes = {{.scope = {}, .end = {}}};
    by = "`glidepath down`";
  }
  SUBCASE("the Factory") {
    entries[0].set("GLIDEIN_In_Downtime", true);
    by = "its Factory";
  }
  CHECK(group().entries->at(0).notes.at(0).detail == "by " + by);
  const auto status = status_at(60);
  const auto& step = status.decisions->groups.at(0).plan->entries.at(0).size.steps.at(0);
  CHECK(std::get<std::string_view>(step.figures[0]) == by);
}

TEST_CASE_FIXTURE(CountedEntry, "the chart shows what was sent, though that is known only after the cycle") {
  add_jobs(9);
  monitor::ChartHistory history;
  history.add_cycle(shown());
  history.add_cycle(shown());
  skipped[{"main", {"f", "A@g@f"}}] = "publishing fails";
  history.correct_last_cycle(shown());
  CHECK(dump(history.to_json()["groups"][0]["request_idle"]) == "[3,0]");
}

}  // namespace
}  // namespace glidepath::testing
