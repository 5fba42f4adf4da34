#include "safety/gate.hpp"

#include <ranges>

#include "safety/entry_rules.hpp"
#include "safety/needed_pilots.hpp"
#include "safety/surplus.hpp"

namespace glidepath::safety {
namespace {

bool is_drain(const EntryPlan& plan) { return plan.removal.cause == Proposal::Cause::drain; }

bool collapsed(Count before, Count now) { return before - now >= 100 && 2 * now < before; }

/// If the Factory gives no count, assume that the entry holds pilots.
bool holds_pilots(const EntryPlan& plan) {
  return !plan.pilots || plan.pilots->idle + plan.pilots->running > 0;
}

/// Rule R13. A Factory leaves a queue of the request plus the margin, so this widens the margin.
std::optional<Reason> spare(Count needed, EntryDecision& decision, Count copies) {
  if (needed <= copies * decision.idle + decision.margin) return std::nullopt;
  decision.margin = needed - copies * decision.idle;
  return Reason{Reason::Kind::jobs_waiting, "entry " + decision.id().name,
                fmt::format("waiting jobs could fill {} queued pilots, so that many stay", needed),
                "nothing needs doing; `glidepath drain` removes them all the same"};
}

}  // namespace

/// What holds for all of one group's entries in one cycle.
struct Gate::Circumstances {
  const Snapshot& snapshot;
  std::vector<Reason> doubts;
  bool settled;
  bool stale;
  Instant expires;
};

Gate Gate::settled(std::vector<Reason> blockers, bool a_schedd_is_ignored) {
  const auto since = blockers.empty() ? std::optional(Instant{} - std::chrono::years{20}) : std::nullopt;
  return Gate(
      {.blockers = std::move(blockers), .healthy_since = since, .a_schedd_is_ignored = a_schedd_is_ignored});
}

bool Gate::watch(const Health& health, Instant now, const std::vector<Reason>& doubts) {
  state_.blockers = health.blockers();
  std::ranges::copy(doubts, std::back_inserter(state_.blockers));
  state_.a_schedd_is_ignored = health.ignores_a_schedd();
  if (!state_.blockers.empty()) return unsettle();
  state_.healthy_since = state_.healthy_since.value_or(now);
  return false;
}

std::vector<Reason> Gate::reasons(const config::Safety& safety, Instant now) const {
  if (!state_.blockers.empty()) return state_.blockers;
  const auto settles_at = state_.healthy_since.value_or(now) + safety.settle;
  if (state_.healthy_since && now >= settles_at) return {};
  return {{Reason::Kind::settling, "all sources",
           fmt::format("must stay healthy for {} more", format_duration(settles_at - now)), "wait"}};
}

void Gate::rule(Decisions& decisions, const Snapshot& snapshot, std::optional<Instant> oldest_answer,
                Instant now) {
  const auto& config = *decisions.config;
  const bool healthy = state_.healthy_since.has_value();
  const bool settled = healthy && reasons(config.safety, now).empty();
  const auto expires = oldest_answer ? *oldest_answer + config.safety.lease : now;

  std::map<GroupEntry, Budget::Claim> claims;
  std::set<std::string> unseen;
  for (auto& decision : decisions.groups) {
    const auto& group = *decision.group;
    Circumstances at{snapshot, {}, settled, expires <= now, expires};
    if (const auto collapse = check_for_collapse(decision, config.safety, now)) {
      at.doubts.push_back(*collapse);
      state_.budget.end_turns_of(group.name);
    }
    if (const auto& missing = decision.plan->missing_attribute)
      at.doubts.push_back(
          {Reason::Kind::missing_attribute, "group " + group.name, missing->detail, missing->remedy});
    // A source may have recovered since the plan was made, so what the plan could see counts too.
    if (!healthy || decision.plan->visibility != Visibility::full) {
      unseen.insert(group.name);
      continue;
    }
    const auto needed = needed_pilots(decision, snapshot);
    const bool may_purge = at.settled && !at.stale && !group.removal.disabled;
    for (auto&& [entry, its_need] : std::views::zip(decision.entries, needed)) {
      GroupEntry where{group.name, entry.id()};
      if (may_purge && snapshot.leaking.contains(where)) entry.purge = Permit(Removal::idle, expires);
      claims.emplace(std::move(where), rule_on(entry, group, its_need, at));
    }
  }
  if (!healthy) return state_.budget.pause();
  state_.budget.settle_claims(claims, unseen, config.safety, now);
  withhold_without_turn(decisions);
  cover_other_groups(decisions, snapshot);
}

std::optional<Reason> Gate::check_for_collapse(const GroupDecision& decision, const config::Safety& safety,
                                               Instant now) {
  const auto& plan = *decision.plan;
  if (plan.visibility != Visibility::full) return std::nullopt;
  auto& last = state_.baselines[decision.group->name];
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
  return Reason{Reason::Kind::collapse, "group " + decision.group->name, last.collapse,
                "make sure that the fall is real; it is believed after safety.settle"};
}

Budget::Claim Gate::rule_on(EntryDecision& decision, const config::Group& group, Count needed,
                            const Circumstances& at) const {
  const auto& plan = *decision.plan;
  auto& reasons = decision.reasons;
  auto level = plan.removal.level;
  Budget::Claim claim{.holds_pilots = holds_pilots(plan)};
  if (level == Removal::no) return claim;

  bool allowed = true;
  if (!is_drain(plan)) {
    reasons = entry_blockers(plan);
    reasons.insert(reasons.end(), at.doubts.begin(), at.doubts.end());
    allowed = at.settled && reasons.empty();

    const auto objection =
        level == Removal::all ? why_not_all(plan, group, state_.a_schedd_is_ignored) : std::nullopt;
    if (objection) level = Removal::idle;
    if (objection && allowed) decision.margin = group.removal.margin;
    const auto copies =
        decision.asks_under_a_cap() ? 1 : copies_of_request(group, decision.id(), at.snapshot);
    const auto spared =
        surplus_of(decision, level, copies) == 0 ? std::nullopt : spare(needed, decision, copies);
    const auto surplus = surplus_of(decision, level, copies);
    if (allowed && spared) reasons.push_back(*spared);
    if (allowed && (surplus == 0 || objection))
      reasons.push_back(surplus == 0 ? no_surplus(decision, copies) : *objection);
    claim.needs_turn = surplus != 0;
    claim.surplus = surplus.value_or(0);
    allowed &= claim.needs_turn;
  }
  if (at.stale) {
    reasons.push_back({Reason::Kind::stale_answer, "all sources", "an answer is older than the lease",
                       "find out why cycles are slow, or raise safety.lease"});
  }
  claim.allowed = allowed && !at.stale;
  if (claim.allowed) decision.permit = Permit(level, at.expires);
  return claim;
}

void Gate::withhold_without_turn(Decisions& decisions) const {
  for (auto& [group, plan, entries] : decisions.groups) {
    for (auto& entry : entries) {
      if (!entry.permit || is_drain(*entry.plan) || state_.budget.turns.contains({group->name, entry.id()}))
        continue;
      entry.permit.reset();
      entry.reasons = {{Reason::Kind::budget, "entry " + entry.id().name,
                        "waits for its turn to begin removing", "wait, or raise safety.removal_budget"}};
    }
  }
}

}  // namespace glidepath::safety
