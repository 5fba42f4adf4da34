#include "cli/check/tiers.hpp"

#include <ranges>
#include <set>

#include "cli/status/text.hpp"

namespace glidepath::cli {
namespace {

/// A budget buys no pilot whose price is unknown. One that can price none is of no use.
void check_prices(const Decisions& decisions, std::size_t tier, const std::string& subject,
                  Findings& findings) {
  std::set<std::string> unpriced;
  bool has_a_price = false;
  for (const auto& entry :
       decisions.groups | std::views::transform(&GroupDecision::entries) | std::views::join) {
    const auto& terms = entry.plan->tier;
    if (!terms || terms->tier != tier) continue;
    if (!terms->price) unpriced.insert(entry.id().short_name());
    has_a_price |= terms->price.has_value();
  }
  if (unpriced.empty()) return;
  const auto text =
      "the price is unknown, so no pilot is asked of " + first_few(std::ranges::to<std::vector>(unpriced), 3);
  const auto* const remedy = "give the tier a `price` that is a number of 0 or more for each of its entries";
  if (has_a_price) return findings.warn(subject, text, remedy);
  findings.fail(subject, text, remedy);
}

void check_budget(const report::BudgetReport& budget, const std::string& subject, Findings& findings) {
  if (budget.state == BudgetState::open) return;
  const auto text = fmt::format("{}: {}", budget.state, budget.detail.value_or(""));
  if (budget.faulty) return findings.fail(subject, text, budget.remedy.value_or(""));
  findings.warn(subject, text, budget.remedy.value_or(""));
}

}  // namespace

void check_tiers(const cycle::Status& report, Findings& findings) {
  const auto tiers = report::tier_reports(*report.decisions, report.input->snapshot);
  for (std::size_t i = 0; i < tiers.size(); ++i) {
    const auto& tier = tiers[i];
    const auto subject = "tier " + tier.name;
    // A tier with no entry draws a warning from the cycle.
    if (tier.entry_count > 0 && (!tier.budget || !tier.budget->faulty))
      findings.ok(subject, tier_summary(tier));
    if (!tier.budget) continue;
    check_budget(*tier.budget, subject, findings);
    check_prices(*report.decisions, i, subject, findings);
  }
}

}  // namespace glidepath::cli
