#include "safety/gate.hpp"

#include <ranges>

#include "safety/doubts.hpp"

namespace glidepath::safety {
namespace {

using std::views::zip;

bool is_drain(const demand::EntryPlan& plan) { return plan.removal.cause == demand::Proposal::Cause::drain; }

bool collapsed(Count before, Count now) { return before - now >= 100 && 2 * now < before; }

}  // namespace

bool Gate::watch(const Health& health, Instant now) {
  blockers_ = health.blockers();
  a_schedd_is_ignored_ = health.ignores_a_schedd();
  if (!blockers_.empty()) return std::exchange(healthy_since_, std::nullopt).has_value();
  healthy_since_ = healthy_since_.value_or(now);
  return false;
}

std::vector<Reason> Gate::reasons(const config::Safety& safety, Instant now) const {
  if (!blockers_.empty()) return blockers_;
  if (healthy_since_ && now - *healthy_since_ >= safety.settle) return {};
  return {{"R4", "settling", "all sources",
           fmt::format("must stay healthy for {} more",
                       format_duration(healthy_since_.value_or(now) + safety.settle - now)),
           "wait"}};
}

Rulings Gate::decide(const Case& cycle, Instant now) {
  const auto& safety = cycle.config.safety;
  const bool healthy = healthy_since_.has_value();
  const bool settled = reasons(safety, now).empty();
  const auto expires = cycle.oldest_answer ? *cycle.oldest_answer + safety.lease : now;

  Rulings rulings;
  for (const auto& [group, plan] : zip(cycle.config.groups, cycle.plans)) {
    const auto collapse = check_for_collapse(group.name, *plan, safety, now);
    auto& of_group = rulings.emplace_back();
    for (const auto& entry : plan->entries) {
      // A source may have recovered since the plan was made, so the plan's own view counts too.
      const bool heard = healthy && plan->view == demand::View::full && entry.removal.level != Removal::no;
      of_group.push_back(heard ? rule_on(entry, group, collapse, settled, expires)
                               : Ruling{.permit = {}, .margin = entry.removal.margin, .reasons = {}});
      if (heard && expires <= now) {
        of_group.back().permit.reset();
        of_group.back().reasons.push_back({"R5", "stale_answer", "all sources",
                                           "an answer is older than the lease",
                                           "find out why cycles are slow, or raise safety.lease"});
      }
    }
  }
  if (healthy) apply_budget(cycle, rulings, now);
  return rulings;
}

std::optional<Reason> Gate::check_for_collapse(const std::string& group, const demand::GroupPlan& plan,
                                               const config::Safety& safety, Instant now) {
  if (plan.view != demand::View::full) return std::nullopt;
  auto& last = baselines_[group];
  const auto compare = [&](std::string_view what, Count& before, Count seen) {
    if (collapsed(before, seen)) {
      last.collapsed_at = now;
      last.collapse = fmt::format("its {} fell from {} to {}", what, before, seen);
    }
    before = seen;
  };
  compare("slots", last.slots, plan.slots.group.total);
  compare("jobs", last.jobs, plan.jobs.counts.idle + plan.jobs.counts.running);
  if (!last.collapsed_at || now - *last.collapsed_at >= safety.settle) return std::nullopt;
  return Reason{"R9", "collapse", "group " + group, last.collapse,
                "make sure that the fall is real; it is believed after safety.settle"};
}

Ruling Gate::rule_on(const demand::EntryPlan& plan, const config::Group& group,
                     const std::optional<Reason>& collapse, bool settled, Instant expires) const {
  if (is_drain(plan)) return {.permit = Permit(plan.removal.level, expires), .margin = 0, .reasons = {}};

  Ruling ruling{.permit = {}, .margin = plan.removal.margin, .reasons = doubts_about(plan)};
  if (collapse) ruling.reasons.push_back(*collapse);
  if (!settled || !ruling.reasons.empty()) return ruling;

  auto level = plan.removal.level;
  if (const auto objection =
          level == Removal::all ? objection_to_all(plan, a_schedd_is_ignored_) : std::nullopt) {
    level = Removal::idle;
    ruling.margin = group.removal.margin;
    ruling.reasons.push_back(*objection);
  }
  ruling.permit = Permit(level, expires);
  return ruling;
}

void Gate::apply_budget(const Case& cycle, Rulings& rulings, Instant now) {
  std::map<EntryId, Budget::Claim> claims;
  for (const auto& [plan, of_group] : zip(cycle.plans, rulings)) {
    for (const auto& [entry, ruling] : zip(plan->entries, of_group)) {
      auto& claim = claims[entry.entry->id];
      claim.holds_pilots |= !entry.pilots || entry.pilots->idle + entry.pilots->running > 0;
      if (is_drain(entry)) continue;
      // What a group could not see is no reason for an entry to lose its place.
      claim.proposed |= entry.removal.level != Removal::no || plan->view != demand::View::full;
      claim.allowed |= ruling.permit.has_value();
    }
  }
  budget_.settle_claims(claims, cycle.config.safety, now);

  for (const auto& [plan, of_group] : zip(cycle.plans, rulings)) {
    for (auto&& [entry, ruling] : zip(plan->entries, of_group)) {
      if (!ruling.permit || is_drain(entry) || budget_.removing().contains(entry.entry->id)) continue;
      ruling.permit.reset();
      ruling.reasons = {{"R11", "budget", "entry " + entry.entry->id.name,
                         "waits for its turn to begin removing", "wait, or raise safety.removal_budget"}};
    }
  }
}

}  // namespace glidepath::safety
