#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include "cli/status/text.hpp"
#include "report/monitor/metrics.hpp"
#include "unit/report/observed_pool.hpp"

namespace glidepath::testing {
namespace {

/// The standings are fakes, since a real budget has a rate only after an hour.
struct ShownTiers : ObservedPool {
  static constexpr UnixTime day = 86'400;
  TierStanding pledged{.name = "pledged", .entries = 1, .running_cores = 16, .cores = 24};
  TierStanding cloud{.name = "cloud",
                     .entries = 1,
                     .cores = 8,
                     .max_cores = 64,
                     .budget = {{.amount = 5000,
                                 .period = {0, 31 * day},
                                 .spent = 12.5,
                                 .committed = 400,
                                 .left = 4587.5,
                                 .burn_rate = 10,
                                 .runs_out_at = 20 * day}}};
  BudgetStanding& budget = *cloud.budget;

  ShownTiers() {
    config = config_with(R"(policy: packing
groups: {main: }
tiers:
  pledged: {entries: Site == "A"}
  cloud: {entries: Site == "B", after: 1h, max_cores: 64, budget: {amount: 5000}})");
    for (const auto* name : {"A", "B", "C"}) add_entry(name, "GLIDEIN_CPUS = 8");
  }

  [[nodiscard]] report::Report shown() const {
    auto status = status_at(day);
    const auto decisions = std::make_shared<Decisions>(*status.decisions);
    decisions->tiers = {pledged, cloud};
    status.decisions = decisions;
    return report::build_report(status);
  }

  [[nodiscard]] std::string text() const {
    return fmt::to_string(fmt::join(cli::tier_list(shown(), 120), "\n"));
  }

  /// Empty if there is no such series.
  [[nodiscard]] std::string metric(const std::string& name) const {
    const auto all = monitor::metrics_of(shown(), {});
    const auto series = fmt::format("\nglidepath_{}{{tier=\"cloud\"}} ", name);
    if (!all.contains(series)) return {};
    const auto start = all.find(series) + series.size();
    return all.substr(start, all.find('\n', start) - start);
  }
};

TEST_CASE_FIXTURE(ShownTiers,
                  "each tier is shown with its cores, its budget and the day on which that runs out") {
  CHECK(text() == R"(TIER     AFTER  CORES  MAX CORES  BUDGET  SPENT  COMMITTED  LEFT  RUNS OUT
pledged  -      24     -          -       -      -          -     -
cloud    1h     8      64         5000    12.50  400        4588  1970-01-21)");
  CHECK(metric("budget_left") == "4587.5");
  CHECK(metric("budget_burn_rate") == "10");
  CHECK(std::stod(metric("budget_runs_out_timestamp_seconds")) == 20 * day);
  const auto json = to_json(shown());
  CHECK(json["tiers"][1]["budget"]["lasts"] == false);
  CHECK(json["groups"][0]["entries"][1]["tier"] == "cloud");
  CHECK(json["groups"][0]["entries"][2]["tier"].is_null());
  CHECK(to_json(report::status_from_json(json).value()) == json);
  CHECK(cli::entry_tables(shown(), {}, false, 120).at(4).ends_with("  cloud"));

  budget.runs_out_at.reset();
  CHECK(text().ends_with("4588  lasts"));
  budget.burn_rate.reset();
  CHECK(text().ends_with("4588  ?"));
}

TEST_CASE_FIXTURE(ShownTiers, "what a lost ledger or a failing Factory hides is never shown as zero") {
  budget = {
      .state = BudgetState::ledger_lost, .detail = "it is gone", .remedy = "enter the sum", .amount = 5000};
  cloud.cores = 0;
  factory_fails = true;
  CHECK(text().starts_with("Budget of tier cloud: ledger_lost: it is gone"));
  CHECK(text().contains("enter the sum"));
  CHECK(text().contains("pledged  -      >=24"));
  CHECK(text().ends_with("cloud    1h     ?      64         5000    ?      0          ?     ledger_lost"));
  for (const auto* name : {"tier_cores", "budget_spent", "budget_left"}) CHECK(metric(name).empty());
  CHECK(to_json(shown())["tiers"][1]["budget"]["lasts"].is_null());
  factory_fails = false;
  CHECK(shown().requests.state == report::RequestsState::impaired);
  CHECK(shown().requests.obstacles.at(0).remedy == "enter the sum");
  budget.spent = 7;
  CHECK(text().contains(">=7"));
}

}  // namespace
}  // namespace glidepath::testing
