#include "demand/overrides.hpp"

#include <algorithm>

#include "demand/reconcile.hpp"

namespace glidepath::demand {
namespace {

/// Rule R3.
void keep_maximum(RequestSize& size, Count floor) {
  size.growth = std::clamp<Count>(size.max - floor, 0, size.growth);
  if (size.max >= floor) return;
  size.max = floor;
  size.steps.push_back({"REQUEST max", floor, "R3: no lower than before, while the view is partial"});
}

/// A request that no policy has sized.
RequestSize asking_nothing(Count max, NoPilot cause, std::string_view why, SizingStep::Figure figure = {}) {
  return {.max = max,
          .steps = {{"REQUEST idle", Count{0}, why, {figure}}, {"REQUEST max", max, "likewise"}},
          .why_no_pilot = cause};
}

RequestSize while_down(const EntryPlan& plan) {
  const auto& ours = plan.downtime;
  if (ours && !ours->reason.empty())
    return asking_nothing(0, NoPilot::down, "the entry is down: {}", std::string_view(ours->reason));
  return asking_nothing(0, NoPilot::down, "the entry is down, by {}", plan.down_by());
}

/// These causes hold under any policy, and go before the one that it gives.
NoPilot why_no_pilot(const EntryPlan& plan) {
  if (plan.counts->jobs.idle.jobs() == 0) return NoPilot::no_idle_jobs;
  if (plan.starved_jobs > 0) return NoPilot::starved;
  if (std::ranges::contains(plan.size.limits_triggered, TriggeredLimit::Effect::stop,
                            &TriggeredLimit::effect))
    return NoPilot::limit;
  return plan.size.why_no_pilot;
}

/// A Factory fills a maximum for as long as pilots are asked for, so under a tier's limits only one that asks
/// for none can be held up.
bool may_keep_maximum(const config::Config& config, const EntryPlan& plan) {
  return plan.size.idle == 0 || !plan.tier || !config.tiers[plan.tier->tier].has_limits();
}

void apply_at_entry(const PlanInput& input, SizedEntry sized, bool only_to_drain, GroupPlan& group,
                    EntryPlan& plan) {
  const auto& id = plan.entry->id;
  plan.size = std::move(sized.size);
  plan.removal = sized.removal;
  // The gate spares less for a drain, so only an operator's order may be called one.
  if (plan.removal.cause == Proposal::Cause::drain) plan.removal.cause = Proposal::Cause::automatic;
  plan.starved_jobs = sized.starved_jobs;
  plan.largest_pilot = sized.largest_pilot;
  plan.size.why_no_pilot = why_no_pilot(plan);
  if (group.visibility != Visibility::full && may_keep_maximum(input.config, plan))
    keep_maximum(plan.size, last_max(input, id, group.memory));
  if (plan.down) plan.size = while_down(plan);
  if (const auto* drain = drain_of(input, *plan.entry)) {
    plan.size = asking_nothing(drain->excess_only && !only_to_drain ? plan.size.max : 0,
                               plan.down ? NoPilot::down : NoPilot::drained, "an operator's drain");
    plan.removal = {.level = drain->level, .cause = Proposal::Cause::drain, .why = "by the drain"};
  }
  plan.size.steps.shrink_to_fit();  // They are most of a plan's memory.
  group.memory.entries[id].learned = std::move(sized.learned);
}

/// Pilots that are already there, and a maximum that rule R3 holds up, can take the sum past the limit.
void keep_within_group_limit(const config::GroupLimits& limits, GroupPlan& plan) {
  std::vector<RequestSize*> sizes;
  auto excess = -limits.running_glideins_total.max;
  for (auto& each : plan.entries) {
    sizes.push_back(&each.size);
    excess += each.size.max;
  }
  cut_back(std::array{std::move(sizes)}, excess, "the group's running_glideins_total");
}

}  // namespace

const ClientStatus& client_status_at(const PlanInput& input, const EntryId& id) {
  return input.snapshot.factories.at(id.collector)->client_status(input.group.client_name, id.name);
}

const Drain* drain_of(const PlanInput& input, const Entry& entry) {
  const Drain* strongest = nullptr;
  for (const auto& drain : input.orders.drains) {
    if (input.now > drain.end.value_or(input.now) || !drain.scope.covers(input.group.name, entry)) continue;
    if (strongest == nullptr || drain.level > strongest->level) strongest = &drain;
  }
  return strongest;
}

Count last_max(const PlanInput& input, const EntryId& id, const GroupMemory& memory) {
  const auto known = memory.entries.find(id);
  if (known != memory.entries.end() && known->second.last_max) return *known->second.last_max;
  return client_status_at(input, id).published_max;
}

void hold_while_blind(EntryPlan& plan, Count max) {
  plan.size = asking_nothing(max, plan.down ? NoPilot::down : NoPilot::blind,
                             "R3: the group is blind, so it asks for nothing new and holds its last maximum");
  plan.removal = {.why = "a blind group proposes none"};
}

void apply_sizing(Draft& draft) {
  auto& [group, input, plan, only_to_drain, seen, sized] = draft;
  for (std::size_t i = 0; i < plan.entries.size(); ++i)
    apply_at_entry(input, std::move(sized.entries[i]), only_to_drain[i], plan, plan.entries[i]);
  if (shares_limits(group)) keep_within_group_limit(group.limits, plan);
  for (const auto& each : plan.entries) plan.memory.entries[each.entry->id].last_max = each.size.max;
  plan.memory.learned = std::move(sized.learned);
  plan.shared_room = sized.shared_room;
  plan.outlook = std::make_shared<JobOutlook>(std::move(sized.outlook));
  std::ranges::move(sized.warnings, std::back_inserter(plan.warnings));
}

}  // namespace glidepath::demand
