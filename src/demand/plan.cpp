#include "demand/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "config/needed_attributes.hpp"
#include "demand/missing_attribute.hpp"
#include "demand/outlook.hpp"
#include "demand/overrides.hpp"
#include "demand/packing/allotment.hpp"
#include "demand/reconcile.hpp"
#include "demand/tier_terms.hpp"

namespace glidepath::demand {
namespace {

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
      if (each.tier && !each.tier->is_certain) {
        plan.warnings.push_back({Warning::Kind::entries_error,
                                 "entry {} is asked for nothing: `entries` of tier {} ends in error for it",
                                 entry->id.name, input.config.tiers[each.tier->tier].name});
      }
      each.takes_share = apply_downtimes(input, each);
      if (wanted) each.most_cpus = policy_of(input.group).most_cpus(entry->ad);
      selection.candidates.push_back(
          {entry, wanted && each.takes_share, each.most_cpus, wanted && (!pilots || pilots->idle > 0)});
      selection.only_to_drain.push_back(!wanted);
    }
  }
  return selection;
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

void note_jobs_taken(const config::Config& config, const Matching& matching, GroupPlan& plan) {
  const auto sharing = std::ranges::count_if(config.groups, shares_jobs);
  if (sharing == 0 || sharing == std::ssize(config.groups)) return;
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

void fill_in(Draft& draft) {
  const auto& input = draft.input;
  auto& plan = draft.plan;
  plan.visibility = input.snapshot.visibility_of(input.group);
  const auto [candidates, only_to_drain] = select_entries(input, plan);
  draft.only_to_drain = only_to_drain;
  note_what_entries_lack(input.group.match, only_to_drain, plan);

  if (plan.visibility == Visibility::blind) {
    for (auto& each : plan.entries) hold_while_blind(each, last_max(input, each.entry->id, plan.memory));
    return;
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
  for (auto&& [each, jobs] : std::views::zip(plan.entries, matching.by_candidate)) {
    const auto& id = each.entry->id;
    each.counts = {
        .jobs = std::move(jobs), .slots = slot_counts.by_entry[id.name], .skipped_ad = skipped_ad(input, id)};
    draft.seen.push_back(observe(input, plan, each));
  }

  draft.sized =
      policy_of(input.group)
          .size({input, plan.visibility, draft.seen, matching, stated, pool_slots, plan.memory.learned});
  add_unmatched(draft.sized.outlook, matching);
  note_jobs_taken(input.config, matching, plan);
  if (plan.visibility == Visibility::full)
    plan.memory.shapes = std::make_shared<std::vector<ShapeId>>(std::move(matching.shapes));
  std::ranges::move(matching.warnings, std::back_inserter(plan.warnings));
}

void finish(std::span<Draft* const> drafts) {
  packing::allot_pilots(drafts);
  for (auto* draft : drafts) {
    if (draft->plan.visibility != Visibility::blind) apply_sizing(*draft);
  }
}

}  // namespace

config::Group with_clock_stopped(config::Group group, UnixTime now) {
  for (auto* expression : {&group.jobs, &group.entries, &group.match}) *expression = expression->at(now);
  return group;
}

DraftPtr draft_plan(const PlanInput& input, GroupMemory memory) {
  auto draft = std::make_shared<Draft>(input);
  draft->plan.memory = std::move(memory);
  fill_in(*draft);
  draft->input.cache = nullptr;  // It is the group's own, and another thread may finish the draft.
  return draft;
}

std::vector<GroupPlanPtr> finish_plans(std::vector<DraftPtr> drafts) {
  auto present = std::ranges::to<std::vector>(
      drafts | std::views::transform([](const DraftPtr& draft) { return draft.get(); }));
  std::erase(present, nullptr);
  finish(present);
  std::vector<GroupPlanPtr> plans;
  plans.reserve(drafts.size());
  for (auto& draft : drafts) {
    plans.push_back(draft ? std::make_shared<GroupPlan>(std::move(draft->plan)) : nullptr);
    draft.reset();
  }
  return plans;
}

GroupPlan plan_group(const PlanInput& input, GroupMemory memory) {
  const auto draft = draft_plan(input, std::move(memory));
  finish(std::array{draft.get()});
  return std::move(draft->plan);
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
