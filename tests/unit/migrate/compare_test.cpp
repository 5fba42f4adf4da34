#include <doctest/doctest.h>

#include "../../support/pool_fixture.hpp"
#include "../credentials/fixture.hpp"
#include "cycle/decide.hpp"
#include "migrate/compare/agreement.hpp"
#include "publish/credentials/ids.hpp"

namespace glidepath::testing {
namespace {

using Kind = SourceId::Kind;

/// Thirty jobs for entry A, for which we ask 10/35, and made-up ads in place of a Python Frontend's.
struct Shadow : PoolFixture {
  Shadow() {
    for (const auto* name : {"a", "b"}) home.write(name, token_with(fmt::format(R"("sub":"{}")", name)));
    add_schedd_ad("s1");
    add_schedd_ad("s2");
    offer("A");
    add_jobs(30);
    configure();
  }

  void offer(const std::string& entry, const std::string& attributes = "") {
    add_entry(entry, R"(GLIDEIN_TrustDomain = "grid"; GLIDEIN_SupportedAuthenticationMethod = "scitoken";
        GlideinWMSVersion = "glideinWMS v3.10.17";)" +
                         attributes);
  }

  [[nodiscard]] std::string credential(const std::string& name) const {
    return fmt::format("{{type: scitoken, name: {0}, file: {1}/{0}}}", name, home.path().string());
  }

  void configure(const std::string& group = "", const std::string& top = "") {
    config = config_with(
        fmt::format("{}\ncredentials: [{}]\ngroups: {{main: {{{}}}}}", top, credential("a"), group));
  }

  void python_asks(int idle, int max, const std::string& attributes = "", const std::string& id = "a") {
    live.add(
        ad_from(fmt::format(R"(GlideinMyType = "glideclient"; Name = "{0}_A@g@f@vo.main"; GroupName = "main";
        ReqGlidein = "A@g@f"; AuthenticatedIdentity = "vo@f"; LastHeardFrom = 990; ReqIdleGlideins = {1};
        ReqMaxGlideins = {2}; ReqRemoveExcess = "NO"; ReqRemoveExcessMargin = 0; GlideinMonitorIdleAll = {3};
        GlideinMonitorIdle = {3}; GlideinMonitorGlideinsTotal = 0; {4})",
                            credentials::id_of(id), idle, max, jobs["s1"].size(), attributes)),
        config->factories.front());
  }

  compare::Comparison compare(const std::function<void(Snapshot&)>& lose = [](Snapshot&) {}) {
    auto seen = snapshot(*config);
    lose(seen);
    report.config = config;
    report.sources[{Kind::factory, "f"}].latest = safety::SourceStatus::Proof{};
    const auto plan = std::make_shared<GroupPlan>(plan_of(*config, seen, {}, orders));
    report.input =
        std::make_shared<cycle::CycleInput>(cycle::Setup{config, nullptr}, seen, orders, Now{}, Instant{});
    safety::Gate gate;
    report.decisions = std::make_shared<Decisions>(cycle::decide(*report.input, {plan}, gate, {}));
    return comparer.compare(
        report, {{"f", failure ? std::unexpected(*failure) : SourceResult<compare::Live>(live)}}, 1000);
  }

  static const compare::Line& line_of(const compare::Comparison& comparison, const std::string& entry = "A") {
    return comparison.lines.at({"main", {"f", entry + "@g@f"}});
  }

  static std::string causes_in(const compare::Comparison& comparison, const std::string& entry = "A") {
    std::string names;
    for (const auto& cause : line_of(comparison, entry).causes)
      names += (names.empty() ? "" : ", ") + cause.name;
    return names;
  }

  std::string causes(const std::string& entry = "A") { return causes_in(compare(), entry); }

  /// The causes when this is the Python Frontend's only request.
  std::string causes_if(int idle, int max, const std::string& attributes = "") {
    live = {};
    python_asks(idle, max, attributes);
    return causes();
  }

  TempDir home;
  config::ConfigPtr config;
  Orders orders;
  cycle::Status report;
  compare::Live live;
  std::optional<Failure> failure;
  compare::Comparer comparer;
};

TEST_CASE_FIXTURE(Shadow, "compare shows what packing would ask, and names the policy as the cause") {
  configure("policy: packing");
  python_asks(10, 35);
  CHECK(causes() == "policy");
}

TEST_CASE_FIXTURE(Shadow, "compare gives a reason only where the figures bear it out") {
  CHECK(causes_if(10, 35) == "");
  CHECK(line_of(compare()).agreement->whole());
  CHECK(line_of(compare()).age == Seconds{10});
  CHECK(causes_if(10, 36) == "unexplained");
  CHECK(causes_if(9, 35) == "unexplained");
  CHECK(causes_if(0, 0) == "downtime");
  CHECK(causes_if(8, 35, "GlideinConfigGroupMaxIdlePerEntry = 8") == "other_limits");
  CHECK(causes_if(6, 24, "GlideinMonitorIdleAll = 20; GlideinMonitorIdle = 20") == "other_counts");
  CHECK(line_of(compare()).causes[0].detail == "20 idle jobs there and 30 here");
  CHECK(causes_if(9, 32, "GlideinMonitorGlideinsTotal = 3") == "other_counts");
  CHECK(causes_if(10, 35, R"(ReqRemoveExcess = "WAIT")") == "unexplained");
  CHECK(causes_if(10, 35, R"(ReqRemoveExcess = "UNREG"; ReqRemoveExcessMargin = 5)") == "");

  orders.downtimes.push_back({});
  CHECK(causes_if(10, 35) == "downtime");
}

TEST_CASE_FIXTURE(Shadow, "compare knows each quirk that Glidepath corrects") {
  SUBCASE("a maximum of no idle pilot") {
    configure("idle_glideins_per_entry: {max: 0}");
    CHECK(causes_if(1, 35) == "quirk_max_idle");
  }
  SUBCASE("the top level's attenuation") {
    configure("", "ramp_up_attenuation: 6");
    CHECK(causes_if(10, 35) == "quirk_attenuation");
  }
  SUBCASE("a curbed schedd") {
    collector_ads.front().set("CurbMatchmaking", true);
    CHECK(causes_if(10, 35) == "quirk_curbed_schedd");
  }
  SUBCASE("tracking") {
    configure("removal: {type: idle, wait: 3}");
    CHECK(causes_if(10, 35, R"(ReqRemoveExcess = "IDLE")") == "quirk_tracking");
  }
  SUBCASE("a share rounded up") {
    offer("B");
    python_asks(5, 19);
    CHECK(causes() == "other_entries");
    CHECK(causes("B") == "not_requested");
    python_asks(5, 18, R"(ReqGlidein = "B@g@f")");
    CHECK(causes() == "quirk_rounding");
    CHECK(causes("B") == "");
  }
}

TEST_CASE_FIXTURE(Shadow, "compare sums an entry's requests over its credentials, and checks their ids") {
  configure("credentials: [" + credential("b") + "]");
  python_asks(5, 17);
  python_asks(5, 18, "", "b");
  CHECK(causes() == "");
  configure("credential_sharing: each, credentials: [" + credential("b") + "]");
  CHECK(causes() == "credential_sharing");

  configure("credentials: [" + credential("b") + "]");
  const auto even = std::exchange(live, {});
  python_asks(4, 17);
  python_asks(5, 18, "", "b");
  CHECK(causes() == "quirk_split");
  live = even;

  configure();
  const auto comparison = compare();
  CHECK(causes_in(comparison) == "other_ids");
  CHECK(line_of(comparison).agreement->numbers);
  CHECK(line_of(comparison).causes[0].remedy == Says{"`name`"});
  configure("", "credential_ids: 3.11");
  CHECK(line_of(compare()).causes.at(0).remedy == Says{"`credential_ids: 3.10`"});
}

TEST_CASE_FIXTURE(Shadow, "compare builds up the idle history, and names the gate's rules") {
  jobs["s1"].clear();
  CHECK(causes_if(0, 0, R"(ReqRemoveExcess = "ALL")") == "history, R6 all_automatic");
  for (int round = 0; round < 10; ++round) compare();
  CHECK(causes() == "R6 all_automatic");
  CHECK(line_of(compare()).glidepath->removal == Removal::idle);
  CHECK(causes_if(0, 0, R"(ReqRemoveExcess = "WAIT")") == "history");

  report.gate_reasons = {{Reason::Kind::settling, "", "", ""}};
  CHECK(causes_if(0, 0, R"(ReqRemoveExcess = "IDLE")") == "");
  add_pilot_counts("A", 0, 5);
  CHECK(causes_if(0, 0, R"(ReqRemoveExcess = "ALL")") == "R10 pilots_unseen");
  CHECK(line_of(compare()).glidepath->removal == Removal::no);
  client_status.clear();
  report.gate_reasons = {{Reason::Kind::source_failed, "", "", ""}};
  CHECK(causes() == "R1 source_failed");
}

TEST_CASE_FIXTURE(Shadow,
                  "a request that 3.11 leaves out is 0/0, and one that it stops renewing is left over") {
  offer("B", R"(GLIDEIN_In_Downtime = true)");
  python_asks(5, 18, R"(GlideinEncParamAuthSet = "00")");
  CHECK(causes("B") == "");
  CHECK(line_of(compare(), "B").python->max == 0);
  offer("C");
  CHECK(causes("C") == "not_requested");
  CHECK_FALSE(line_of(compare(), "C").agreement->numbers);

  jobs["s1"].clear();
  python_asks(0, 0, R"(GlideinMyType = "glideclientglobal"; LastHeardFrom = 1050)");
  CHECK(causes() == "left_over");
}

TEST_CASE_FIXTURE(Shadow, "compare shows what only one side asks for") {
  python_asks(10, 35, R"(AuthenticatedIdentity = "other@f")");
  python_asks(10, 35, R"(GlidepathPublication = "1")");
  CHECK(causes() == "no_python_group");
  CHECK(compare().failed());
  CHECK(compare().warnings.size() == 2);

  python_asks(1, 1, R"(GroupName = "gpu")");
  CHECK(compare().lines.at({"gpu", {"f", "A@g@f"}}).causes.at(0).name == "no_such_group");
  configure("entries: 'false'");
  CHECK(causes_if(10, 35) == "not_selected");
  configure();
  home.write("a", "no token");
  CHECK(causes() == "not_sent");

  CHECK_FALSE(compare().failed());
  entries.clear();
  live.groups["main"].requests.clear();
  CHECK(compare().failed());  // Comparing nothing proves nothing.
}

TEST_CASE_FIXTURE(Shadow, "what compare cannot read is unknown, and counts neither way") {
  compare::AgreementOverTime agreement;
  for (const int max : {36, 36, 35, 36}) {
    causes_if(10, max);
    agreement.add(compare());
  }
  agreement.add(compare([](Snapshot& seen) { seen.pool.reset(); }));
  causes_if(10, 35, R"(ReqMaxGlideins = "many")");
  agreement.add(compare());
  failure = Failure{Failure::Kind::timeout, "", ""};
  agreement.add(compare());

  CHECK(agreement.rounds == 7);
  CHECK(agreement.failed_rounds == 1);
  CHECK(agreement.total.compared == 4);
  CHECK(agreement.total.same_numbers == 1);
  CHECK(agreement.total.unexplained == 3);
  CHECK(agreement.total.unknown == 3);
  CHECK(agreement.records.begin()->second.longest_difference == 2);
}

}  // namespace
}  // namespace glidepath::testing
