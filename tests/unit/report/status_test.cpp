#include <doctest/doctest.h>

#include "observed_pool.hpp"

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

TEST_CASE_FIXTURE(ObservedPool, "a group says which of its figures are lower bounds") {
  const auto bounds = [&] { return dump(json_of(status_at(60))["groups"][0]["lower_bounds"]); };
  CHECK(bounds() == R"({"jobs":false,"slots":false,"pilots":false})");
  factory_fails = true;
  CHECK(bounds() == R"({"jobs":false,"slots":false,"pilots":true})");
  pool_is_young = true;
  CHECK(bounds() == R"({"jobs":true,"slots":true,"pilots":true})");
}

}  // namespace
}  // namespace glidepath::testing
