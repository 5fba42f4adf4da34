#include <fmt/ranges.h>

#include <algorithm>

#include "report/build_report.hpp"

namespace glidepath::report {
namespace {

using health::Problem;
using health::ProblemKind;

std::string_view reach_of(const TriggeredLimit& limit) {
  switch (limit.scope) {
    case TriggeredLimit::Scope::entry: return "at this entry";
    case TriggeredLimit::Scope::group: return "in this group";
    case TriggeredLimit::Scope::frontend: return "in all our groups";
    case TriggeredLimit::Scope::global: return "in the pool";
  }
  std::unreachable();
}

Note note_of(const TriggeredLimit& limit) {
  const bool curb = limit.effect == TriggeredLimit::Effect::curb;
  return {
      curb ? "curbed" : "limited",
      fmt::format("the request is {}: there are {} {}{} {}, and the {} is {}", curb ? "halved" : "stopped",
                  limit.count, limit.counts == TriggeredLimit::Counts::idle ? "idle " : "", limit.unit,
                  reach_of(limit), curb ? "curb" : "limit", limit.threshold)};
}

/// Downtimes, drains, limits, curbs, and attributes that the entry lacks.
std::vector<Note> notes_on(const EntryPlan& plan) {
  std::vector<Note> notes;
  if (plan.down) notes.push_back({"down", why_down(plan)});
  if (plan.removal.cause == Proposal::Cause::drain) {
    notes.push_back({"draining", plan.removal.level == Removal::all
                                     ? "its queued and running pilots are to go"
                                     : "its queued pilots are to go"});
  }
  for (const auto& limit : plan.size.limits_triggered) notes.push_back(note_of(limit));
  if (!plan.lacks.empty())
    notes.push_back({"lacks", fmt::format("{}, which `match` reads", fmt::join(plan.lacks, ", "))});
  return notes;
}

class GroupBuilder {
 public:
  GroupBuilder(const cycle::Status& status, const GroupDecision& decision, const health::Problems& problems,
               Detail detail)
      : status_(status), decision_(decision), problems_(problems), detail_(detail) {}

  GroupReport build(const Observations& observed) && {
    group_.entries.emplace().reserve(decision_.entries.size());
    group_.old_entries.emplace();
    std::map<Reason::Kind, Count> held;
    for (const auto& entry : decision_.entries) {
      add_entry(entry);
      add_pilots(entry);
      for (const auto& reason : entry.reasons) ++held[reason.kind];
    }
    for (const auto& [kind, count] : held) {
      const Reason reason{kind, {}, {}, {}};
      group_.removals.held.push_back({std::string(reason.rule()), kind, count, reason.is_routine()});
    }
    group_.removals.needed = group_.removals.proposed - held[Reason::Kind::no_surplus];
    for (const auto& collector : group_.failing_factories) {
      const auto last = observed.last_answers.find(collector);
      if (last != observed.last_answers.end()) add_old_entries(collector, last->second);
    }
    if (detail_ == Detail::full) add_stranded_entries();
    return std::move(group_);
  }

 private:
  [[nodiscard]] GroupReport plan_totals() const {
    const auto& plan = *decision_.plan;
    const auto& snapshot = status_.input->snapshot;
    const auto failing = failing_factories(*decision_.group, snapshot);
    const auto seen = [&](Count figure) {
      return plan.visibility == Visibility::blind ? std::nullopt : std::optional(figure);
    };
    const bool is_blind = plan.visibility == Visibility::blind;
    const bool has_all_jobs = !is_blind && snapshot.has_all_jobs_of(*decision_.group);
    const bool has_all_entries = !snapshot.unseen_factory_of(*decision_.group);
    return {.name = decision_.group->name,
            .view = is_blind || has_all_jobs ? plan.visibility : Visibility::partial,
            .lower_bounds = {.jobs = !has_all_jobs,
                             .slots = snapshot.pool && !snapshot.has_all_slots_of(*decision_.group),
                             .pilots = !has_all_entries,
                             .requests = !failing.empty()},
            .idle_jobs = seen(plan.jobs.counts.idle),
            .unmatched_jobs = has_all_entries ? seen(plan.jobs.unmatched_idle) : std::nullopt,
            .running_jobs = seen(plan.jobs.counts.running),
            .slots = seen(plan.slots.group.total - plan.failure_reports),
            .entry_count = std::ssize(plan.entries),
            .failing_factories = failing};
  }

  [[nodiscard]] EntryReport row_of(const EntryDecision& entry, const config::Config& config) const {
    const auto& plan = *entry.plan;
    const auto& counts = plan.counts;
    EntryReport row{
        .factory = entry.id().collector,
        .entry = entry.id().name,
        .site = site_of(*plan.entry),
        .down = plan.down,
        .draining = plan.removal.cause == Proposal::Cause::drain,
        .idle_jobs = counts.transform([](auto& seen) { return seen.jobs.idle.jobs(); }),
        .running_jobs = counts.transform([](auto& seen) { return seen.jobs.running_here; }),
        .slots = counts.transform([](auto& seen) { return seen.slots.total - seen.slots.failure_reports; }),
        .busy_slots = counts.transform([](auto& seen) { return seen.slots.in_use; }),
        .idle_jobs_is_lower_bound = group_.lower_bounds.jobs || (counts && !counts->jobs.skipped_job.empty()),
        .pilots = plan.pilots,
        .request = {entry.idle, entry.max, Removal::no, entry.margin},
        .sent = entry.sent(),
        .not_sent = entry.not_sent,
        .proposed = plan.removal.level};
    if (detail_ == Detail::brief) return row;  // It serves only for the totals and the headline.

    if (const auto* tier = tier_of(config, plan)) row.tier = tier->name;
    if (const auto found = problems_.find({group_.name, entry.id()}); found != problems_.end())
      row.problems = found->second.problems;
    if (!std::ranges::contains(row.problems, ProblemKind::not_sent, &Problem::name))
      row.not_sent_note = row.not_sent;
    row.notes = notes_on(plan);
    row.lacks = plan.lacks;
    for (const auto& limit : plan.size.limits_triggered) row.limits.emplace_back(limit.name());
    for (const auto& reason : entry.reasons) row.reasons.push_back(reason_report(reason));
    return row;
  }

  void add_entry(const EntryDecision& entry) {
    auto& row = group_.entries->emplace_back(row_of(entry, *status_.decisions->config));
    if (entry.removal_sent() != Removal::no && !status_.revoked &&
        entry.permit->expires() > status_.now.instant) {
      row.request.removal = entry.permitted();
      ++group_.removals.permitted;
    }
    if (const auto& outlook = decision_.plan->outlook; outlook && detail_ == Detail::full) {
      const auto& limit = outlook->entries[group_.entries->size() - 1].tier_limit;
      if (!limit.empty()) row.notes.push_back({"limited", limit});
    }
    if (row.proposed != Removal::no) ++group_.removals.proposed;
    if (row.not_sent) ++group_.not_sent_count;
    group_.request += row.sent;
  }

  void add_pilots(const EntryDecision& entry) {
    const auto& pilots = entry.plan->pilots;
    if (!pilots || !is_still_counted(entry)) {
      group_.lower_bounds.pilots |= may_have_pilots(entry);
      return;
    }
    auto& sum = group_.pilots ? *group_.pilots : group_.pilots.emplace();
    sum.idle += pilots->idle;
    sum.running += pilots->running;
    if (pilots->held) sum.held = sum.held.value_or(0) + *pilots->held;
    group_.lower_bounds.pilots |= !pilots->held;
  }

  /// A Factory counts only where it has a request, and its last count outlives that.
  [[nodiscard]] bool is_still_counted(const EntryDecision& entry) const {
    if (!entry.not_sent) return true;
    const auto& ads = *status_.input->snapshot.factories.at(entry.id().collector);
    return ads.client_status(decision_.group->client_name, entry.id().name).published_requests > 0;
  }

  /// An entry that none of our credentials fits never gets a count, and never had a pilot.
  [[nodiscard]] bool may_have_pilots(const EntryDecision& entry) const {
    const auto& plan = *entry.plan;
    const auto last = plan.pilots.value_or(PilotCounts{});
    return !entry.not_sent || !plan.counts || status_.decisions->ids->contains({group_.name, entry.id()}) ||
           last.idle + last.running + last.held.value_or(0) + plan.counts->slots.total > 0;
  }

  void add_old_entries(const std::string& collector, const Observations::LastAnswer& last) {
    // A group that failed to plan keeps its entries.
    if (std::ranges::contains(*group_.entries, collector, &EntryReport::factory)) return;
    for (const auto& then : last.decisions->groups) {
      if (then.group->name != group_.name) continue;
      for (const auto& entry : then.entries) {
        if (entry.id().collector != collector) continue;
        group_.old_entries->emplace_back(row_of(entry, *last.decisions->config)).as_of = last.time;
        group_.old_request += entry.sent();
        ++group_.old_entry_count;
      }
    }
  }

  /// An entry that the group no longer selects keeps a row while pilots are stranded there.
  void add_stranded_entries() {
    for (const auto& [where, left] : problems_) {
      const auto is_here = [&](const EntryReport& row) {
        return row.entry == where.second.name && row.factory == where.second.collector;
      };
      if (where.first != group_.name ||
          !std::ranges::contains(left.problems, ProblemKind::stranded, &Problem::name) ||
          std::ranges::any_of(*group_.entries, is_here) || std::ranges::any_of(*group_.old_entries, is_here))
        continue;
      const EntryPlan plan{.entry = std::make_shared<Entry>(where.second, Ad{{"GLIDEIN_Site", left.site}}),
                           .pilots = left.last_count};
      EntryDecision decision(plan);
      decision.not_sent = "the entry is no longer offered, or `entries` no longer selects it";
      group_.entries->push_back(row_of(decision, *status_.decisions->config));
    }
  }

  const cycle::Status& status_;
  const GroupDecision& decision_;
  const health::Problems& problems_;
  Detail detail_;
  GroupReport group_ = plan_totals();
};

}  // namespace

GroupReport group_report(const cycle::Status& status, const GroupDecision& decision,
                         const Observations& observed, const health::Problems& problems, Detail detail) {
  return GroupBuilder(status, decision, problems, detail).build(observed);
}

std::string why_down(const EntryPlan& plan) {
  if (const auto& downtime = plan.downtime) {
    return fmt::format("by {}{}{}", plan.down_by(),
                       downtime->end ? " until " + format_time(*downtime->end) : "",
                       downtime->reason.empty() ? "" : ": " + downtime->reason);
  }
  const auto comment = plan.entry->ad.text("GLIDEIN_Downtime_Comment");
  return fmt::format("by {}{}{:.200}", plan.down_by(), trim(comment).empty() ? "" : ": ", trim(comment));
}

const config::Tier* tier_of(const config::Config& config, const EntryPlan& plan) {
  // A group that failed to plan keeps its entries, whatever a reload has done to the tiers.
  return plan.tier && plan.tier->tier < config.tiers.size() ? &config.tiers[plan.tier->tier] : nullptr;
}

std::vector<std::string> failing_factories(const config::Group& group, const Snapshot& snapshot) {
  std::vector<std::string> failing;
  std::ranges::copy_if(group.factories, std::back_inserter(failing),
                       [&](const std::string& collector) { return !snapshot.factories.contains(collector); });
  return failing;
}

}  // namespace glidepath::report
