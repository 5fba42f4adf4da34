#include <algorithm>
#include <ranges>
#include <set>

#include "report/build_report.hpp"
#include "report/explain/clauses.hpp"
#include "report/explain/explanation.hpp"
#include "report/jobs/group_supply.hpp"

namespace glidepath::explain {
namespace {

std::string text_of(const SizingStep::Figure& figure) {
  return std::visit([](const auto& value) { return fmt::to_string(value); }, figure);
}

template <class... Args>
Step step(std::string subject, const auto& result, fmt::format_string<Args...> why, Args&&... args) {
  return {std::move(subject), fmt::to_string(result), fmt::format(why, std::forward<Args>(args)...)};
}

/// The idle jobs that a pilot at one entry could run.
struct JobsForEntry {
  Count idle = 0;
  Count only_here = 0;
  Count without_pilots = 0;  // In free slots, or after running jobs.
  Count old_enough = 0;      // For the `after` of the entry's tier.
  EntrySet entries;          // Where any of them could run.
  std::set<std::pair<const JobShape*, std::uint32_t>> lots{};
};

JobsForEntry jobs_for(const JobOutlook& outlook, std::size_t entry, const config::Tier* tier) {
  JobsForEntry jobs{.entries = EntrySet(outlook.entries.size())};
  for (const auto& lot : outlook.lots) {
    const auto& entries = outlook.chances[lot.chances].entries;
    if (lot.curbed || !entries[entry]) continue;
    jobs.idle += lot.idle;
    jobs.only_here += entries.count() == 1 ? lot.idle : 0;
    jobs.without_pilots += lot.in_free_slots + lot.after_running_jobs;
    jobs.old_enough += tier != nullptr ? report::jobs_that_waited(lot, tier->after) : lot.idle;
    jobs.entries |= entries;
    jobs.lots.emplace(&lot.queue->shapes[lot.shape], lot.lot);
  }
  return jobs;
}

/// Where the jobs get their pilots instead, such as "are asked of A, B". Empty if they get none.
std::string asked_elsewhere(const cycle::Cycle& cycle, const health::Problems& problems,
                            const GroupDecision& group, const JobsForEntry& jobs) {
  std::vector<std::string> others;
  for_each_in(jobs.entries, [&](std::size_t i) {
    if (group.entries[i].sent().idle > 0) others.push_back(group.entries[i].id().short_name());
  });
  if (!others.empty()) return "are asked of " + first_few(others, 3);
  if (cycle.decisions->groups.size() == 1) return {};
  for (const auto verdicts = report::judge_jobs(*cycle.input, *cycle.decisions, problems);
       const auto& each : verdicts.jobs) {
    if (is_provided_for(each.verdict) && each.group != group.group->name &&
        jobs.lots.contains({each.shape, each.lot}) && !std::ranges::contains(others, each.group))
      others.emplace_back(each.group);
  }
  return others.empty() ? "" : "are left to group " + first_few(others, 3);
}

std::string why_no_pilot(const cycle::Cycle& cycle, const health::Problems& problems,
                         const GroupDecision& group, std::size_t entry, const JobsForEntry& jobs) {
  if (auto state = report::entry_state(*cycle.input, group, entry, problems); !state.obstacle.empty())
    return std::move(state.obstacle);
  if (jobs.idle == 0) return "no idle job could run there";
  const auto waiting = counted(jobs.idle, "idle job");
  if (jobs.without_pilots >= jobs.idle)
    return fmt::format("nothing is wrong with it, but free slots will take the {} that could run there",
                       waiting);
  if (const auto over_all = report::room_over_all_entries(*group.plan); over_all.pilots() == 0)
    return over_all.why_no_more();
  const auto* tier = report::tier_of(*cycle.input->setup.config, *group.entries[entry].plan);
  if (tier != nullptr && jobs.old_enough == 0)
    return fmt::format("{}, and none of the {} that could run there has", report::only_after(*tier), waiting);
  const bool is_later = tier != nullptr && group.plan->outlook->entries[entry].is_later;
  const auto since = is_later ? report::only_for_the_rest(*tier) + ", and " : "";
  const auto elsewhere = asked_elsewhere(cycle, problems, group, jobs);
  if (elsewhere.empty())
    return fmt::format("{}the policy plans none for the {} that could run there", since, waiting);
  return fmt::format("nothing is wrong with it, but {}pilots for the {} that could run there {}", since,
                     waiting, elsewhere);
}

std::vector<Step> steps_of(const GroupPlan& group, const EntryPlan& plan, const JobsForEntry& runnable) {
  std::vector<Step> steps;
  if (plan.counts) {
    const auto& jobs = plan.counts->jobs;
    steps.push_back(step("idle jobs that match", jobs.idle.jobs(),
                         "of {} in the group; {} could run here, and {} of those nowhere else",
                         group.jobs.counts.idle, runnable.idle, runnable.only_here));
    if (jobs.idle_on_curbed_schedds > 0)
      steps.push_back(
          step("left out", jobs.idle_on_curbed_schedds, "more match, but wait on a curbed schedd"));
  }
  for (const auto& [subject, result, why, figures] : plan.size.steps) {
    const auto& [a, b, c] = figures;
    steps.push_back(
        step(std::string(subject), text_of(result), fmt::runtime(why), text_of(a), text_of(b), text_of(c)));
  }
  if (plan.starved_jobs > 0 && plan.removal.cause != Proposal::Cause::drain)
    steps.push_back(
        step("starved", plan.starved_jobs, "idle slots hold back the request, and cannot run these jobs"));
  if (const auto& pilots = plan.pilots) {
    steps.push_back(step("pilots at the Factory", pilots->idle + pilots->running,
                         "{} queued and {} running{}", pilots->idle, pilots->running,
                         pilots->held > 0 ? fmt::format(", besides {} held", *pilots->held) : ""));
  }
  const auto [a, b, c] = plan.removal.figures;
  steps.push_back(step("removal proposed", plan.removal.level, fmt::runtime(plan.removal.why), a, b, c));
  return steps;
}

void add_ruling(const EntryDecision& decision, const std::vector<Reason>& closed_by,
                std::vector<Step>& steps) {
  if (decision.purge)
    steps.push_back(
        {"earlier ids", "IDLE", "their queued pilots would give jobs the submit token, so all of those go"});
  if (decision.plan->removal.level == Removal::no)
    return steps.push_back({"REQUEST removal", "NO", "none was proposed"});
  // A drain may pass a gate that is still settling.
  for (const auto& reasons : {decision.permit ? std::vector<Reason>{} : closed_by, decision.reasons}) {
    for (const auto& each : reasons) {
      steps.push_back(step("gate", fmt::format("{} {}", each.rule(), each.name()), "{}: {}. Try: {}",
                           each.source, each.detail, each.remedy));
    }
  }
  if (!decision.permit) return steps.push_back({"REQUEST removal", "NO", "the gate gave no permit"});
  steps.push_back(step("REQUEST removal", decision.permit->level(),
                       "permitted by the gate, with a margin of {}", decision.margin));
}

/// Fills in the summary and the steps.
void explain_request(const cycle::Cycle& cycle, const health::Problems& problems, const GroupDecision& group,
                     std::size_t entry, Explanation& explanation) {
  const auto& decision = group.entries[entry];
  const auto& outlook = group.plan->outlook;
  const auto where = fmt::format("{} at {}", decision.id().name, decision.id().collector);
  const auto* tier = report::tier_of(*cycle.input->setup.config, *decision.plan);
  const auto jobs = outlook ? jobs_for(*outlook, entry, tier) : JobsForEntry{};
  if (cycle.input->followed.contains(decision.id().collector)) {
    explanation.summary = "would, if this instance led, ask " + where;
  } else if (decision.not_sent) {
    explanation.summary =
        fmt::format("sends NO REQUEST to {}: {}. It would ask this", where, *decision.not_sent);
  } else if (decision.idle > 0) {
    explanation.summary = fmt::format("asks {} to keep {} queued", where, counted(decision.idle, "pilot"));
    if (outlook && !outlook->entries[entry].tier_limit.empty())
      explanation.summary += "; " + outlook->entries[entry].tier_limit;
  } else {
    explanation.summary =
        fmt::format("asks {} for no new pilot: {}", where,
                    outlook ? why_no_pilot(cycle, problems, group, entry, jobs) : "the group is blind");
  }
  explanation.steps = steps_of(*group.plan, *decision.plan, jobs);
  add_ruling(decision, cycle.gate.reasons(cycle.decisions->config->safety, cycle.ruled_at),
             explanation.steps);
}

std::string no_such_entry(const cycle::CycleInput& input, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& factory_ads : input.snapshot.factories | std::views::values) {
    for (const auto& entry : factory_ads->entries) names.push_back(entry->id.short_name());
  }
  const auto shown = name.substr(0, 200);
  return fmt::format("no Factory that answered offers an entry '{}'{}", shown,
                     names.empty() ? "" : fmt::format("; did you mean '{}'?", nearest(shown, names)));
}

}  // namespace

Answer entry(const cycle::Cycle& cycle, const health::Problems& problems, const Scope& scope) {
  const auto& input = *cycle.input;
  Answer answer{.time = format_time(input.now.unix_time), .cycle = cycle.number};
  for (const auto& decided : cycle.decisions->groups) {
    const auto& group = *decided.group;
    for (const auto& factory_ads : input.snapshot.factories | std::views::values) {
      for (const auto& offered : factory_ads->entries) {
        if (!scope.covers(group.name, *offered)) continue;
        auto& explanation = answer.explanations.emplace_back("Entry " + scope.entry, group.name);
        const auto found = std::ranges::find(decided.entries, offered->id, &EntryDecision::id);
        if (found == decided.entries.end()) {
          explanation.summary =
              fmt::format("does not ask {} at {}: {}", offered->id.name, offered->id.collector,
                          why_left_out(group, *offered, input.now.unix_time));
        } else {
          explain_request(cycle, problems, decided, static_cast<std::size_t>(found - decided.entries.begin()),
                          explanation);
        }
      }
    }
  }
  if (answer.explanations.empty())
    answer.note = no_such_group(*input.setup.config, scope).value_or(no_such_entry(input, scope.entry));
  return answer;
}

}  // namespace glidepath::explain
