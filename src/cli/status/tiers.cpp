#include <algorithm>
#include <cmath>

#include "cli/status/text.hpp"

namespace glidepath::cli {
namespace {

/// As `figure` does, to a hundredth while that matters.
std::string amount_text(std::optional<double> amount, bool is_lower_bound = false) {
  if (!amount) return "?";
  const bool is_whole = *amount >= 1000 || *amount == std::floor(*amount);
  return fmt::format("{}{:.{}f}", is_lower_bound ? ">=" : "", *amount, is_whole ? 0 : 2);
}

std::string day_of(report::Timestamp time) {
  const auto text = format_as(time);
  return text.substr(0, text.find('T'));
}

std::string runs_out_text(const report::BudgetReport& budget) {
  if (budget.state != BudgetState::open) return fmt::to_string(budget.state);
  if (budget.runs_out_at) return day_of(*budget.runs_out_at);
  return budget.lasts ? "lasts" : "?";
}

}  // namespace

std::vector<Lines> tier_table(const report::StatusReport& status, std::size_t width) {
  if (status.tiers.empty()) return {};
  Rows rows{{"TIER", "AFTER", "CORES", "MAX CORES"}};
  const bool has_budgets =
      std::ranges::any_of(status.tiers, [](const auto& tier) { return tier.budget.has_value(); });
  if (has_budgets)
    rows.front().insert(rows.front().end(), {"BUDGET", "SPENT", "COMMITTED", "LEFT", "RUNS OUT"});
  for (const auto& tier : status.tiers) {
    auto& row = rows.emplace_back(std::vector{
        tier.name, tier.after_seconds > 0 ? format_duration(Seconds{tier.after_seconds}) : "-",
        amount_text(tier.cores, tier.cores_are_lower_bounds), tier.max_cores ? figure(tier.max_cores) : "-"});
    if (const auto& budget = tier.budget) {
      row.insert(row.end(),
                 {amount_text(budget->amount), amount_text(budget->spent, budget->spent_is_lower_bound),
                  amount_text(budget->committed), amount_text(budget->left), runs_out_text(*budget)});
    }
    row.resize(rows.front().size(), "-");
  }
  return table_of_names(std::move(rows), width);
}

std::string tier_summary(const report::TierReport& tier) {
  auto text = fmt::format("{}, {}{} cores", counted(tier.entry_count, "entry", "entries"),
                          amount_text(tier.cores, tier.cores_are_lower_bounds),
                          tier.max_cores ? fmt::format(" of at most {}", *tier.max_cores) : "");
  if (const auto& budget = tier.budget) {
    text += fmt::format("; of a budget of {}, {} spent, {} committed and {} left",
                        amount_text(budget->amount), amount_text(budget->spent, budget->spent_is_lower_bound),
                        amount_text(budget->committed), amount_text(budget->left));
    if (budget->runs_out_at) text += ", which runs out on " + day_of(*budget->runs_out_at);
  }
  return text;
}

}  // namespace glidepath::cli
