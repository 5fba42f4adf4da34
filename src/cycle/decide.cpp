#include "cycle/decide.hpp"

#include <ranges>

#include "cycle/tier_limits.hpp"
#include "demand/reconcile.hpp"

namespace glidepath::cycle {
namespace {

std::optional<std::string> why_withheld(const CycleInput& input, const GroupPlan& plan) {
  if (input.follows) return "this instance does not lead";
  if (plan.visibility == Visibility::blind &&
      input.setup.config->safety.when_blind == config::WhenBlind::withdraw)
    return "withdrawn while the group is blind";
  return std::nullopt;
}

}  // namespace

demand::PlanInput plan_input(const CycleInput& input, const config::Group& group, demand::MatchCache* cache) {
  return {*input.setup.config, group, input.snapshot,     input.orders,
          input.now.unix_time, cache, input.adds_history, !input.follows};
}

std::vector<GroupPlanPtr> plan_all(const CycleInput& input, std::vector<std::optional<GroupMemory>> memories,
                                   std::span<demand::MatchCache> caches) {
  std::vector<demand::DraftPtr> drafts;
  for (auto&& [group, memory] : std::views::zip(input.setup.config->groups, memories)) {
    auto* const cache = caches.empty() ? nullptr : &caches[drafts.size()];
    drafts.push_back(memory ? demand::draft_plan(plan_input(input, group, cache), *std::move(memory))
                            : nullptr);
  }
  auto plans = demand::finish_plans(std::move(drafts));
  std::ranges::replace(plans, nullptr, std::make_shared<GroupPlan>());
  return plans;
}

Decisions decide(const CycleInput& input, std::vector<GroupPlanPtr> plans, safety::Gate& gate, Instant now) {
  plans = demand::reconcile(*input.setup.config, std::move(plans));
  Decisions decisions{input.setup.config, input.setup.manifest};
  decisions.warnings = demand::warnings_of_shared_jobs(*decisions.config, plans);
  std::ranges::move(demand::warnings_of_empty_tiers(*decisions.config, input.snapshot, plans),
                    std::back_inserter(decisions.warnings));
  for (auto&& [group, plan] : std::views::zip(decisions.config->groups, plans)) {
    const auto withheld = why_withheld(input, *plan);
    for (auto& entry : decisions.groups.emplace_back(group, std::move(plan)).entries) {
      entry.not_sent = withheld;
      if (!withheld && input.followed.contains(entry.id().collector))
        entry.not_sent = "this instance does not lead at that Factory";
      // A group that failed to plan keeps its entries, whatever has become of their Factory.
      if (const auto& collector = entry.id().collector; !input.snapshot.factories.contains(collector))
        entry.not_sent = fmt::format("Factory {} does not answer", collector);
    }
  }
  keep_within_tiers(decisions, input.snapshot, input.now.unix_time);
  gate.rule(decisions, input.snapshot, input.oldest_answer, now);
  spare_pilots_held_back(decisions);
  if (input.follows) gate.budget() = {};  // Nothing is sent, so no entry has had its turn.
  return decisions;
}

GroupMemory memory_after(const GroupPlan& plan, const config::Group& group, const Snapshot& snapshot) {
  std::set<EntryId> selected;
  for (const auto& each : plan.entries) selected.insert(each.entry->id);
  auto memory = plan.memory;
  std::erase_if(memory.entries, [&](const auto& each) { return !selected.contains(each.first); });
  for (const auto& [id, before] : plan.memory.entries) {
    if (selected.contains(id) || !group.factories.contains(id.collector)) continue;
    if (!snapshot.factories.contains(id.collector)) {
      memory.entries[id] = before;
    } else if (plan.visibility != Visibility::full) {
      memory.entries[id].last_max = before.last_max;
      memory.entries[id].last_slots = before.last_slots;
    }
  }
  return memory;
}

}  // namespace glidepath::cycle
