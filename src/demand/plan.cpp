#include "demand/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "config/needed_attributes.hpp"
#include "demand/missing_attribute.hpp"
#include "demand/outlook.hpp"
#include "demand/policy.hpp"
#include "demand/reconcile.hpp"
#include "demand/tier_terms.hpp"

namespace glidepath::demand {
namespace {

const ClientStatus& client_status_at(const PlanInput& input, const EntryId& id) {
  return input.snapshot.factories.at(id.collector)->client_status(input.group.client_name, id.name);
}

/// The strongest drain that covers the entry.
const Drain* drain_of(const PlanInput& input, const Entry& entry) {
  const Drain* strongest = nullptr;
  for (const auto& drain : input.orders.drains) {
    if (input.now > drain.end.value_or(input.now) || !drain.scope.covers(input.group.name, entry)) continue;
    if (strongest == nullptr || drain.level > strongest->level) strongest = &drain;
  }
  return strongest;
}

/// A drain also reaches the pilots of an entry that has left `entries`.
bool is_left_to_drain(const PlanInput& input, const Entry& entry) {
  const auto* const drain = drain_of(input, entry);
  if (drain == nullptr) return false;
  const auto& status = client_status_at(input, entry.id);
  return drain->scope.names_entries() || status.published_requests > 0 ||
         (status.pilots && status.pilots->idle + status.pilots->running > 0);
}

/// Marks the entry if it is down, and returns whether it still competes for jobs.
bool apply_downtimes(const PlanInput& input, EntryPlan& plan) {
  bool entry_down = plan.entry->ad["GLIDEIN_In_Downtime"].says_true();
  for (const auto& downtime : input.orders.downtimes) {
    if (!downtime.holds_at(input.now) || !downtime.scope.covers(input.group.name, *plan.entry)) continue;
    (downtime.scope.names_entries() ? entry_down : plan.down) = true;
    if (!plan.downtime || (plan.downtime->reason.empty() && !downtime.reason.empty()))
      plan.downtime = std::make_shared<Downtime>(downtime);
  }
  plan.down |= entry_down;
  return !(entry_down && input.group.limits.ignore_down_entries);
}

const SeenPilots& pilots_seen_at(const EntryId& id, const GroupMemory& memory) {
  static const SeenPilots none;
  const auto known = memory.entries.find(id);
  return known == memory.entries.end() ? none : known->second.learned.pilots;
}

/// The entries that get a request, and the same as candidates for jobs.
struct Selection {
  std::vector<Candidate> candidates;
  EntrySet only_to_drain;
};

Selection select_entries(const PlanInput& input, GroupPlan& plan) {
  Selection selection;
  for (const auto& [collector, factory_ads] : input.snapshot.factories) {
    if (!input.group.factories.contains(collector)) continue;
    for (const auto& entry : factory_ads->entries) {
      Ad read;
      for (const auto& name : input.group.entries.references().own) read.set(name, entry->ad[name]);
      const auto verdict = input.group.entries.test(read);
      if (verdict == Verdict::error) {
        plan.warnings.push_back({Warning::Kind::entries_error,
                                 "skipped entry {}: `entries` ends in error for it", entry->id.name});
      }
      const bool wanted = verdict == Verdict::yes;
      if (!wanted && !is_left_to_drain(input, *entry)) continue;
      const auto& pilots = client_status_at(input, entry->id).pilots;
      auto& each = plan.entries.emplace_back(EntryPlan{.entry = entry, .pilots = pilots});
      if (!input.config.tiers.empty())
        each.tier = tier_terms(input.config, input.group, entry->ad, pilots_seen_at(entry->id, plan.memory));
      each.takes_share = apply_downtimes(input, each);
      if (wanted) each.most_cpus = policy_of(input.group).most_cpus(entry->ad);
      selection.candidates.push_back(
          {entry, wanted && each.takes_share, each.most_cpus, wanted && (!pilots || pilots->idle > 0)});
      selection.only_to_drain.push_back(!wanted);
    }
  }
  return selection;
}

/// Without a record of our own, the request that the Factory still holds is the last good one.
Count last_max(const PlanInput& input, const EntryId& id, const GroupMemory& memory) {
  const auto known = memory.entries.find(id);
  if (known != memory.entries.end() && known->second.last_max) return *known->second.last_max;
  return client_status_at(input, id).published_max;
}

std::string skipped_ad(const PlanInput& input, const EntryId& id) {
  if (client_status_at(input, id).unreadable) return "the Factory's count of pilots";
  for (const auto& [origin, slot] : input.snapshot.pool->skipped) {
    if ((origin.client.empty() || origin.client == input.group.client_name) &&
        (origin.entry.empty() || origin.entry == id.name || origin.entry == id.short_name())) {
      return "slot " + slot;
    }
  }
  return {};
}

/// Returns whether any shape that now ends in error may have matched before.
///
/// The state does not list which shapes matched which entry, which would take too much room, so this errs
/// towards yes. A shape that newly ends in error is suspect if it was already queued while the entry had
/// matches. It is also suspect if it appeared as a matching shape left, as happens after condor_qedit.
bool track_errors(const Matches& jobs, const std::vector<ShapeId>* earlier_shapes, Visibility view,
                  EntryMemory& memory) {
  const auto& before = memory.shapes_in_error;
  const bool further_were_suspect = before.contains(further_shapes) && before.at(further_shapes);
  std::map<ShapeId, bool> errors;
  for (const auto shape : jobs.shapes_in_error) {
    const auto known = before.find(shape);
    if (known != before.end() && shape != further_shapes) {
      errors[shape] = known->second;
      continue;
    }
    const bool was_queued = shape == further_shapes ? known == before.end()
                                                    : earlier_shapes == nullptr ||
                                                          std::ranges::binary_search(*earlier_shapes, shape);
    errors[shape] = further_were_suspect || memory.matching_shapes > (was_queued ? 0 : jobs.shapes);
  }
  const bool broke = std::ranges::any_of(errors, [](const auto& error) { return error.second; });
  if (view == Visibility::full) {
    memory.shapes_in_error = std::move(errors);
    memory.matching_shapes = jobs.shapes;
  }
  return broke;
}

/// Rule R7: a young collector may lack slots, so limits count no fewer than the last warm one had.
SlotTotals slots_for_limits(const Pool& pool, const SlotTotals& seen, SlotTotals& last_good) {
  if (!pool.young) last_good = seen;
  return {.total = std::max(seen.total, last_good.total), .idle = std::max(seen.idle, last_good.idle)};
}

/// Brings the entry's history up to date.
SeenEntry observe(const PlanInput& input, GroupPlan& group, EntryPlan& plan) {
  auto& memory = group.memory.entries[plan.entry->id];
  auto& counts = plan.counts.value();
  counts.match_broke = track_errors(counts.jobs, group.memory.shapes.get(), group.visibility, memory);
  const bool drained = drain_of(input, *plan.entry) != nullptr;
  if (!drained) {
    memory.history = after_cycle(memory.history, counts.jobs.idle.jobs(), counts.slots,
                                 group.visibility == Visibility::full && input.adds_history);
  }
  return {plan, memory, slots_for_limits(*input.snapshot.pool, counts.slots, memory.last_slots), drained};
}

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

/// Rule R3.
void hold_while_blind(EntryPlan& plan, Count max) {
  plan.size = asking_nothing(max, plan.down ? NoPilot::down : NoPilot::blind,
                             "R3: the group is blind, so it asks for nothing new and holds its last maximum");
  plan.removal = {.why = "a blind group proposes none"};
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

/// Puts the policy's answer into the plan, and lets downtimes, drains and rule R3 override it.
void apply_sizing(const View& view, SizedEntry sized, bool only_to_drain, GroupMemory& memory,
                  EntryPlan& plan) {
  const auto& id = plan.entry->id;
  plan.size = std::move(sized.size);
  plan.removal = sized.removal;
  // The gate spares less for a drain, so only an operator's order may be called one.
  if (plan.removal.cause == Proposal::Cause::drain) plan.removal.cause = Proposal::Cause::automatic;
  plan.starved_jobs = sized.starved_jobs;
  plan.largest_pilot = sized.largest_pilot;
  plan.size.why_no_pilot = why_no_pilot(plan);
  if (view.visibility != Visibility::full) keep_maximum(plan.size, last_max(view.input, id, memory));
  if (plan.down) plan.size = while_down(plan);
  if (const auto* drain = drain_of(view.input, *plan.entry)) {
    plan.size = asking_nothing(drain->excess_only && !only_to_drain ? plan.size.max : 0,
                               plan.down ? NoPilot::down : NoPilot::drained, "an operator's drain");
    plan.removal = {.level = drain->level, .cause = Proposal::Cause::drain, .why = "by the drain"};
  }
  plan.size.steps.shrink_to_fit();  // They are most of a plan's memory.
  if (view.may_learn()) memory.entries[id].learned = std::move(sized.learned);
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

void note_jobs_taken(const config::Config& config, const Matching& matching, GroupPlan& plan) {
  if (config.groups.size() < 2 || std::ranges::none_of(config.groups, shares_limits)) return;
  for (const auto& matched : matching.matched) {
    for (const auto& part : matched.shapes | std::views::transform(&Shape::parts) | std::views::join) {
      // All groups plan from one snapshot, so an address names the same jobs to each.
      if (const auto idle = part.counts().idle; idle > 0)
        plan.idle_jobs_taken.emplace_back(std::bit_cast<std::uintptr_t>(part.jobs), idle);
    }
  }
  plan.idle_jobs_taken.shrink_to_fit();
}

/// An entry may lack an attribute by design, or because the match misspells it.
void note_what_entries_lack(const Expression& match, const EntrySet& except, GroupPlan& plan) {
  constexpr std::size_t most_named = 10;
  const auto needed = config::needed_of_entries(match);
  for (const auto& attribute : match.references().entry) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < plan.entries.size(); ++i) {
      auto& each = plan.entries[i];
      if (except[i] || !each.entry->ad[attribute].is_absent()) continue;
      each.lacks.push_back(attribute);
      names.push_back(each.entry->id.short_name());
    }
    if (names.empty() || !needed.contains(attribute)) continue;
    plan.warnings.push_back(
        Warning(Warning::Kind::entries_lack_attribute,
                "`match` reads entry.{}, which {} of {} entries lack: {}{}", attribute, names.size(),
                plan.entries.size(), fmt::join(names | std::views::take(most_named), ", "),
                names.size() > most_named ? ", and more (see `lacks` in `status --json`)" : "")
            .about(attribute));
  }
}

void note_missing_attribute(const PlanInput& input, std::span<const Candidate> candidates,
                            const Matching& matching, GroupPlan& plan) {
  auto& seen = plan.memory.attributes_seen;
  seen = attributes_seen(input.group, input.snapshot, candidates, seen);
  plan.missing_attribute = find_missing_attribute(input.group, input.snapshot, candidates, matching, seen);
  if (const auto& missing = plan.missing_attribute)
    plan.warnings.push_back({Warning::Kind::missing_attribute, "{}, so no pilot is removed; {}",
                             missing->detail, missing->remedy});
}

GroupPlan plan_with_clock_stopped(const PlanInput& input, GroupMemory memory) {
  GroupPlan plan;
  plan.visibility = input.snapshot.visibility_of(input.group);
  plan.memory = std::move(memory);
  const auto [candidates, only_to_drain] = select_entries(input, plan);
  note_what_entries_lack(input.group.match, only_to_drain, plan);

  if (plan.visibility == Visibility::blind) {
    for (auto& each : plan.entries) hold_while_blind(each, last_max(input, each.entry->id, plan.memory));
    return plan;
  }

  auto slot_counts = count_slots(*input.snapshot.pool, input.config, input.group, input.now);
  const auto entries = std::ranges::to<std::vector>(candidates | std::views::transform(&Candidate::entry));
  StatedSlots stated(input.group, entries, input.now,
                     input.cache != nullptr ? input.cache->stated_slots : StatedSlots::Cache());
  auto matching = match_jobs(input.group, input.snapshot, candidates, input.cache, &stated);
  if (input.cache != nullptr) input.cache->stated_slots = stated.cache();
  plan.slots = slot_counts.totals;
  for (const auto& [entry, slots] : slot_counts.by_entry) plan.failure_reports += slots.failure_reports;
  plan.jobs = matching.totals;
  plan.waiting = std::move(matching.waiting);
  note_missing_attribute(input, candidates, matching, plan);
  const auto& pool = *input.snapshot.pool;
  auto& last = plan.memory.last_slots;
  const PoolTotals pool_slots{slots_for_limits(pool, plan.slots.group, last.group),
                              slots_for_limits(pool, plan.slots.frontend, last.frontend),
                              slots_for_limits(pool, plan.slots.global, last.global)};
  std::vector<SeenEntry> seen;
  for (auto&& [each, jobs] : std::views::zip(plan.entries, matching.by_candidate)) {
    const auto& id = each.entry->id;
    each.counts = {
        .jobs = std::move(jobs), .slots = slot_counts.by_entry[id.name], .skipped_ad = skipped_ad(input, id)};
    seen.push_back(observe(input, plan, each));
  }

  const View view{input, plan.visibility, seen, matching, stated, pool_slots, plan.memory.learned};
  auto sized = policy_of(input.group).size(view);
  for (std::size_t i = 0; i < seen.size(); ++i)
    apply_sizing(view, std::move(sized.entries[i]), only_to_drain[i], plan.memory, plan.entries[i]);
  if (shares_limits(input.group)) keep_within_group_limit(input.group.limits, plan);
  for (const auto& each : plan.entries) plan.memory.entries[each.entry->id].last_max = each.size.max;
  if (view.may_learn()) plan.memory.learned = std::move(sized.learned);
  plan.shared_room = sized.shared_room;
  add_unmatched(sized.outlook, matching);
  plan.outlook = std::make_shared<JobOutlook>(std::move(sized.outlook));
  note_jobs_taken(input.config, matching, plan);
  if (plan.visibility == Visibility::full)
    plan.memory.shapes = std::make_shared<std::vector<ShapeId>>(std::move(matching.shapes));
  std::ranges::move(matching.warnings, std::back_inserter(plan.warnings));
  std::ranges::move(sized.warnings, std::back_inserter(plan.warnings));
  return plan;
}

}  // namespace

config::Group with_clock_stopped(config::Group group, UnixTime now) {
  for (auto* expression : {&group.jobs, &group.entries, &group.match}) *expression = expression->at(now);
  return group;
}

GroupPlan plan_group(const PlanInput& input, GroupMemory memory) {
  const auto group = with_clock_stopped(input.group, input.now);
  return plan_with_clock_stopped({input.config, group, input.snapshot, input.orders, input.now, input.cache,
                                  input.adds_history, input.is_sent, input.explains},
                                 std::move(memory));
}

GroupPlan held(const GroupPlan& last) {
  GroupPlan plan;
  plan.memory = last.memory;
  for (const auto& each : last.entries) {
    plan.entries.push_back(
        {.entry = each.entry, .down = each.down, .downtime = each.downtime, .tier = each.tier});
    hold_while_blind(plan.entries.back(), each.size.max);
  }
  return plan;
}

}  // namespace glidepath::demand
