#include "demand/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace glidepath::demand {
namespace {

const Dealings& dealings_at(const Brief& brief, const EntryId& id) {
  return brief.sight.factories.at(id.collector)->dealings_of(brief.group.client_name, id.name);
}

std::vector<EntryPlan> select_entries(const Brief& brief, std::vector<std::string>& warnings) {
  std::vector<EntryPlan> selected;
  for (const auto& [collector, offers] : brief.sight.factories) {
    if (!brief.group.factories.contains(collector)) continue;
    for (const auto& entry : offers->entries) {
      Ad read;
      for (const auto& name : brief.group.entries.references().own) read.set(name, entry->ad[name]);
      const auto verdict = brief.group.entries.test(read);
      if (verdict == Verdict::error) {
        warnings.push_back(fmt::format("skipped entry {}: `entries` ends in error for it", entry->id.name));
      }
      if (verdict != Verdict::yes) continue;
      selected.push_back({.entry = entry, .pilots = dealings_at(brief, entry->id).pilots});
    }
  }
  return selected;
}

/// Marks the entries that are down, and returns who competes for jobs.
std::vector<Candidate> apply_downtimes(const Brief& brief, std::vector<EntryPlan>& entries) {
  std::vector<Candidate> candidates;
  for (auto& plan : entries) {
    bool entry_down = plan.entry->ad["GLIDEIN_In_Downtime"].says_true();
    for (const auto& downtime : brief.orders.downtimes) {
      if (!downtime.holds_at(brief.now) || !downtime.scope.covers(brief.group.name, plan.entry->id)) continue;
      (downtime.scope.entry.empty() ? plan.down : entry_down) = true;
    }
    plan.down |= entry_down;
    candidates.push_back({plan.entry, !(entry_down && brief.group.limits.ignore_down_entries)});
  }
  return candidates;
}

/// The strongest drain that covers the entry.
const Drain* drain_of(const Brief& brief, const EntryId& id) {
  const Drain* strongest = nullptr;
  for (const auto& drain : brief.orders.drains) {
    if (brief.now > drain.end.value_or(brief.now) || !drain.scope.covers(brief.group.name, id)) continue;
    if (strongest == nullptr || drain.level > strongest->level) strongest = &drain;
  }
  return strongest;
}

/// Without a record of our own, the request that the Factory still holds is the last good one.
Count last_max(const Brief& brief, const EntryId& id, const GroupMemory& memory) {
  const auto known = memory.entries.find(id);
  if (known != memory.entries.end() && known->second.last_max) return *known->second.last_max;
  return dealings_at(brief, id).standing_max;
}

std::string skipped_ad(const Brief& brief, const EntryId& id) {
  if (dealings_at(brief, id).unreadable) return "the Factory's count of pilots";
  for (const auto& [origin, slot] : brief.sight.pool->skipped) {
    if ((origin.client.empty() || origin.client == brief.group.client_name) &&
        (origin.entry.empty() || origin.entry == id.name)) {
      return "slot " + slot;
    }
  }
  return {};
}

/// Returns whether any shape that now ends in error may have matched before.
///
/// Keeping every matching shape of every entry would dwarf the rest of the state, so this errs
/// towards yes. A shape newly in error is suspect if it was queued while the entry had matches, or
/// if it arrived as a matching shape left, which is how an edited job looks.
bool track_errors(const Matches& jobs, const std::vector<ShapeId>* earlier_shapes, View view,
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
  if (view == View::full) {
    memory.shapes_in_error = std::move(errors);
    memory.matching_shapes = jobs.shapes;
  }
  return broke;
}

void plan_entry(const Brief& brief, Evidence evidence, GroupPlan& group, EntryPlan& plan) {
  const auto& id = plan.entry->id;
  const auto floor = group.view == View::full ? 0 : last_max(brief, id, group.memory);
  auto& memory = group.memory.entries[id];
  const auto& jobs = evidence.jobs;
  evidence.match_broke = track_errors(jobs, group.memory.shapes.get(), group.view, memory);

  if (!plan.down) {
    plan.size = size_request({.pilots_for_idle_jobs = jobs.idle.pilots(jobs.cpus_per_pilot),
                              .pilots_for_old_jobs = jobs.old.pilots(jobs.cpus_per_pilot),
                              .pilots_running_jobs = jobs.pilots_running_jobs,
                              .slots = evidence.slots},
                             group.slots, brief.group.limits, brief.config.limits);
    plan.size.max = std::max(plan.size.max, floor);
  }
  if (const auto* drain = drain_of(brief, id)) {
    plan.size = {.max = drain->excess_only ? plan.size.max : 0};
    plan.removal = {.level = drain->level, .cause = Proposal::Cause::drain};
  } else {
    memory.history = memory.history.after(jobs.idle.jobs(), evidence.slots, group.view == View::full);
    plan.removal = propose_removal(memory.history, brief.group.removal);
  }
  memory.last_max = plan.size.max;
  plan.evidence = std::move(evidence);
}

/// An entry may lack an attribute by design, or because the match misspells it.
void note_what_entries_lack(const Expression& match, GroupPlan& plan) {
  constexpr std::size_t most_named = 10;
  for (const auto& attribute : match.references().entry) {
    std::vector<std::string> names;
    for (auto& each : plan.entries) {
      if (!each.entry->ad[attribute].is_absent()) continue;
      each.lacks.push_back(attribute);
      names.push_back(each.entry->id.short_name());
    }
    if (names.empty()) continue;
    const auto named = std::min(names.size(), most_named);
    plan.warnings.push_back(
        fmt::format("`match` reads entry.{}, which {} of {} entries lack: {}{}", attribute, names.size(),
                    plan.entries.size(), fmt::join(std::span(names).first(named), ", "),
                    named < names.size() ? ", and more (see `lacks` in `status --json`)" : ""));
  }
}

GroupPlan plan_at_one_time(const Brief& brief, GroupMemory memory) {
  GroupPlan plan;
  plan.view = brief.sight.view_of(brief.group);
  plan.memory = std::move(memory);
  plan.entries = select_entries(brief, plan.warnings);
  const auto candidates = apply_downtimes(brief, plan.entries);
  note_what_entries_lack(brief.group.match, plan);

  if (plan.view == View::blind) {
    for (auto& each : plan.entries) each.size.max = last_max(brief, each.entry->id, plan.memory);
    return plan;
  }

  auto census = count_slots(*brief.sight.pool, brief.config, brief.group);
  auto matching = match_jobs(brief.group, brief.sight, candidates, brief.cache);
  plan.slots = census.totals;
  plan.jobs = matching.totals;
  for (std::size_t i = 0; i < plan.entries.size(); ++i) {
    const auto& id = plan.entries[i].entry->id;
    plan_entry(brief,
               {.jobs = std::move(matching.by_candidate[i]),
                .slots = census.by_entry[id.name],
                .skipped_ad = skipped_ad(brief, id)},
               plan, plan.entries[i]);
  }
  if (plan.view == View::full)
    plan.memory.shapes = std::make_shared<std::vector<ShapeId>>(std::move(matching.shapes));
  std::ranges::move(matching.warnings, std::back_inserter(plan.warnings));
  return plan;
}

}  // namespace

config::Group with_clock_stopped(config::Group group, UnixTime now) {
  for (auto* expression : {&group.jobs, &group.entries, &group.match}) *expression = expression->at(now);
  return group;
}

GroupPlan plan_group(const Brief& brief, GroupMemory memory) {
  const auto group = with_clock_stopped(brief.group, brief.now);
  return plan_at_one_time({brief.config, group, brief.sight, brief.orders, brief.now, brief.cache},
                          std::move(memory));
}

GroupPlan held(const GroupPlan& last) {
  GroupPlan plan;
  plan.memory = last.memory;
  for (const auto& each : last.entries) {
    plan.entries.push_back({.entry = each.entry, .down = each.down, .size = {.max = each.size.max}});
  }
  return plan;
}

}  // namespace glidepath::demand
