#include "cli/check/tiers.hpp"

#include <map>
#include <ranges>
#include <set>

#include "cli/status/text.hpp"

namespace glidepath::cli {
namespace {

/// Why a tier asks an entry for nothing, whatever room it has.
struct Unusable {
  std::string_view why, remedy;

  auto operator<=>(const Unusable&) const = default;
};

std::optional<Unusable> why_unusable(const config::Tier& tier, const TierTerms& terms) {
  if (!terms.is_certain)
    return {{"`entries` ends in error",
             "correct the tier's `entries`, so that it is true or false for each entry"}};
  if (tier.budget && !terms.price)
    return {{"the price is unknown", "give the tier a `price` that is a number of 0 or more for each entry"}};
  return std::nullopt;
}

/// A tier that can use none of its entries is of no use.
void check_terms(const Decisions& decisions, std::size_t tier, const std::string& subject,
                 Findings& findings) {
  std::map<Unusable, std::set<std::string>> unusable;
  bool has_a_usable_one = false;
  for (const auto& entry :
       decisions.groups | std::views::transform(&GroupDecision::entries) | std::views::join) {
    const auto& terms = entry.plan->tier;
    if (!terms || terms->tier != tier) continue;
    const auto why = why_unusable(decisions.config->tiers[tier], *terms);
    if (why) unusable[*why].insert(entry.id().short_name());
    has_a_usable_one |= !why;
  }
  for (const auto& [cause, names] : unusable) {
    const auto text = fmt::format("{} at {}", cause.why, first_few(std::ranges::to<std::vector>(names), 3));
    if (has_a_usable_one) {
      findings.warn(subject, text, std::string(cause.remedy));
    } else {
      findings.fail(subject, text, std::string(cause.remedy));
    }
  }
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
    if (tier.entry_count == 0) {
      findings.warn(subject,
                    "has no entry: `entries` selects none that its groups use and no earlier tier has");
    } else if (!tier.budget || !tier.budget->faulty) {
      findings.ok(subject, tier_summary(tier));
    }
    check_terms(*report.decisions, i, subject, findings);
    if (tier.budget) check_budget(*tier.budget, subject, findings);
  }
}

}  // namespace glidepath::cli
