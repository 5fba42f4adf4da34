#include "report/tier_report.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::report {
namespace {

/// "At least 0" says nothing.
std::optional<double> if_telling(double figure, bool is_lower_bound) {
  return is_lower_bound && figure <= 0 ? std::nullopt : std::optional(figure);
}

std::optional<std::string> if_any(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::optional<bool> lasts(const BudgetStanding& budget) {
  if (budget.runs_out_at || budget.state == BudgetState::exhausted) return false;
  if (budget.state == BudgetState::open && budget.left && budget.burn_rate) return true;
  return std::nullopt;
}

BudgetReport budget_report(const BudgetStanding& budget) {
  const auto& [begin, end] = budget.period;
  return {.state = budget.state,
          .faulty = budget.is_faulty(),
          .detail = if_any(budget.detail),
          .remedy = if_any(budget.remedy),
          .from = begin > 0 ? std::optional(begin) : std::nullopt,
          .until = end,
          .amount = budget.amount,
          .spent = if_telling(budget.spent, !budget.left),
          .spent_is_lower_bound = !budget.left,
          .committed = budget.committed,
          .left = budget.left,
          .burn_rate = budget.burn_rate,
          .lasts = lasts(budget),
          .runs_out_at = budget.runs_out_at,
          .counted_since = budget.counted_since,
          .provider = budget.provider.transform(
              [](const SpentFigure& figure) { return ProviderFigure{figure.spent, figure.as_of}; })};
}

bool may_have_unseen_entries(const config::Tier& tier, const config::Config& config,
                             const Snapshot& snapshot) {
  return std::ranges::any_of(config.groups, [&](const config::Group& group) {
    return tier.covers(group.name) && snapshot.unseen_factory_of(group);
  });
}

}  // namespace

std::vector<TierReport> tier_reports(const Decisions& decisions, const Snapshot& snapshot) {
  std::vector<TierReport> reports;
  for (const auto& [tier, standing] : std::views::zip(decisions.config->tiers, decisions.tiers)) {
    const bool is_partial =
        !standing.cores_are_exact || may_have_unseen_entries(tier, *decisions.config, snapshot);
    reports.push_back({.name = tier.name,
                       .entry_count = standing.entries,
                       .after_seconds = tier.after.count(),
                       .cores = if_telling(standing.cores, is_partial),
                       .running_cores = if_telling(standing.running_cores, is_partial),
                       .queued_cores = if_telling(standing.queued_cores, is_partial),
                       .cores_are_lower_bounds = is_partial,
                       .max_cores = standing.max_cores,
                       .budget = standing.budget.transform(budget_report)});
  }
  return reports;
}

}  // namespace glidepath::report
