#include <algorithm>
#include <ranges>

#include "report/explain/clauses.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::explain {
namespace {

std::string text_of(const SizingStep::Figure& figure) {
  return std::visit([](const auto& value) { return fmt::to_string(value); }, figure);
}

template <class... Args>
Step step(std::string subject, const auto& result, fmt::format_string<Args...> why, Args&&... args) {
  return {std::move(subject), fmt::to_string(result), fmt::format(why, std::forward<Args>(args)...)};
}

std::vector<Step> steps_of(const GroupPlan& group, const EntryPlan& plan) {
  std::vector<Step> steps;
  if (plan.counts) {
    const auto& jobs = plan.counts->jobs;
    steps.push_back(step("idle jobs that match", jobs.idle.jobs(),
                         "of {} in the group; {} match no other entry", group.jobs.counts.idle,
                         jobs.idle.jobs_only_here()));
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

std::string why_not_asked(const config::Group& group, const Entry& entry, UnixTime now) {
  if (!group.factories.contains(entry.id.collector)) return "it does not use that Factory";
  const auto clause = failing_clause(group.entries.at(now), entry.ad);
  return clause.empty() ? "it failed to plan in this cycle" : "in `entries`, " + clause;
}

}  // namespace

Answer entry(const cycle::Cycle& cycle, const Scope& scope) {
  const auto closed_by = cycle.gate.reasons(cycle.decisions->config->safety, cycle.ruled_at);
  Answer answer{.time = format_time(cycle.input->now.unix_time)};
  for (const auto& [of, plan, entries] : cycle.decisions->groups) {
    const auto& group = *of;
    for (const auto& factory_ads : cycle.input->snapshot.factories | std::views::values) {
      for (const auto& offered : factory_ads->entries) {
        if (!scope.covers(group.name, *offered)) continue;
        const auto where = fmt::format("{} at {}", offered->id.name, offered->id.collector);
        const auto found = std::ranges::find(entries, offered->id, &EntryDecision::id);
        auto& explanation = answer.explanations.emplace_back("Entry " + scope.entry, group.name);
        if (found == entries.end()) {
          explanation.summary = fmt::format("does not ask {}: {}", where,
                                            why_not_asked(group, *offered, cycle.input->now.unix_time));
          continue;
        }
        explanation.summary = cycle.input->asleep ? "would, were this standby awake, ask " + where
                              : found->not_sent ? fmt::format("sends NO REQUEST to {}: {}. It would ask this",
                                                              where, *found->not_sent)
                                                : "asks " + where;
        explanation.steps = steps_of(*plan, *found->plan);
        add_ruling(*found, closed_by, explanation.steps);
      }
    }
  }
  return answer;
}

}  // namespace glidepath::explain
