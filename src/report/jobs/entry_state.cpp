#include "report/jobs/entry_state.hpp"

#include <algorithm>

#include "demand/factory_limits.hpp"
#include "report/build_report.hpp"

namespace glidepath::report {
namespace {

constexpr std::string_view room_is_shared =
    "other requests take the rest of the room under running_glideins_total";

std::string limit_reached(std::string_view key, Count limit) {
  return fmt::format("{}, with a max of {}, allows no more pilots", key, limit);
}

/// Of an operator's or the Factory's choosing, or for want of a credential. Empty if there is none.
std::string order_against(const EntryDecision& entry) {
  const auto& plan = *entry.plan;
  if (plan.down) return fmt::format("a downtime ({})", why_down(plan));
  if (plan.removal.cause == Proposal::Cause::drain) return "a drain";
  return entry.not_sent ? fmt::format("no request is sent ({})", *entry.not_sent) : "";
}

/// Empty if the policy has room, and chose to ask for no pilot.
std::string limit_against(const EntryPlan& plan, const PilotRoom& room) {
  const auto& limits = plan.size.limits_triggered;
  const auto stop = std::ranges::find(limits, TriggeredLimit::Effect::stop, &TriggeredLimit::effect);
  if (stop != limits.end()) return limit_reached(stop->key(), stop->threshold);
  if (room.pilots() == 0) return room.why_no_more();
  switch (plan.size.why_no_pilot) {
    case NoPilot::shared_limit: return std::string(room_is_shared);
    case NoPilot::starved:
    case NoPilot::idle_slots_suffice: return "idle slots that do not take them stop the request";
    default: return {};
  }
}

/// The other problems are our own doing, and hold jobs back.
bool is_the_sites(const health::Problem& problem) {
  using enum health::ProblemKind;
  return problem.name != starved && problem.name != stranded && problem.name != not_sent;
}

/// Empty if the entry is not sick. A Factory that submits nothing because it is at its limit is not.
std::string sickness_of(const GroupEntry& where, const EntryOutlook& outlook,
                        const demand::FactoryLimits& at_factory, const health::Problems& problems) {
  const auto counts = [&](const health::Problem& problem) {
    return is_the_sites(problem) &&
           (problem.name != health::ProblemKind::not_submitted || !at_factory.are_reached());
  };
  if (const auto found = problems.find(where); found != problems.end()) {
    const auto problem = std::ranges::find_if(found->second.problems, counts);
    if (problem != found->second.problems.end()) return fmt::format("the problem `{}`", problem->name);
  }
  return std::string(outlook.trouble);
}

/// A plan fits its tier's limits, so the step that enforces those stops a request mostly to let the ledger go
/// first.
std::optional<PilotRoom> room_in_tier(const EntryDecision& decision, const EntryOutlook& outlook) {
  const auto& planned = decision.plan->size;
  if (decision.idle == 0 && planned.idle_within_max() > 0) {
    return PilotRoom(0,
                     decision.awaits_ledger
                         ? "the tier's budget lets the request go out once its cost is stored in the ledger"
                         : "the tier has no room for another pilot");
  }
  return outlook.tier_limit.empty() ? std::nullopt
                                    : std::optional(PilotRoom(planned.growth, outlook.tier_limit));
}

}  // namespace

std::string PilotRoom::why_no_more() const {
  if (const auto* ours = std::get_if<Headroom>(&limit_)) return limit_reached(ours->key, ours->limit);
  return std::string(std::get<std::string_view>(limit_));
}

EntryState entry_state(const cycle::CycleInput& input, const GroupDecision& group, std::size_t entry,
                       const health::Problems& problems) {
  const auto& decision = group.entries[entry];
  const auto& plan = *decision.plan;
  const auto& outlook = group.plan->outlook->entries[entry];
  const auto at_factory = demand::factory_limits(*input.setup.config, *group.group, input.snapshot, plan);
  EntryState state{PilotRoom(outlook.headroom), order_against(decision)};
  state.is_followed = input.followed.contains(decision.id().collector) && !plan.down;
  if (!state.obstacle.empty()) return state;
  state.obstacle = sickness_of({group.group->name, decision.id()}, outlook, at_factory, problems);
  state.is_sick = !state.obstacle.empty();
  if (state.is_sick) return state;

  if (const auto room = at_factory.room_beside(outlook.pilots); room && *room < state.room.pilots())
    state.room = {*room, "the Factory's limit allows no more pilots"};
  if (const auto room = room_in_tier(decision, outlook); room && room->pilots() < state.room.pilots()) {
    state.room = *room;
    state.is_limited_by_tier = true;
  }
  if (decision.idle == 0) state.obstacle = limit_against(plan, state.room);
  return state;
}

PilotRoom room_over_all_entries(const GroupPlan& plan) {
  Count growth = 0;
  bool was_cut = false;
  for (const auto& entry : plan.entries) {
    growth += entry.size.growth;
    was_cut |= entry.size.why_no_pilot == NoPilot::shared_limit;
  }
  const auto& whole = plan.outlook->headroom;
  return was_cut && growth < whole.pilots ? PilotRoom(growth, room_is_shared) : PilotRoom(whole);
}

std::string only_after(const config::Tier& tier) {
  return fmt::format("tier {} takes only jobs that have waited {}", tier.name, format_duration(tier.after));
}

std::string only_for_the_rest(const config::Tier& tier) {
  return fmt::format("tier {} is asked only for jobs that earlier entries do not serve", tier.name);
}

}  // namespace glidepath::report
