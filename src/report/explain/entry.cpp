#include <algorithm>
#include <ranges>

#include "report/explain/clauses.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::explain {
namespace {

using Cause = Proposal::Cause;

std::string text_of(const SizingStep::Figure& figure) {
  return std::visit([](const auto& value) { return fmt::to_string(value); }, figure);
}

/// Tells one group's request to one entry, step by step.
class Telling {
 public:
  Telling(const cycle::CycleInput& input, const config::Group& group, const GroupPlan& whole,
          const EntryPlan& plan)
      : input_(input), group_(group), whole_(whole), plan_(plan) {}

  std::vector<Step> tell(const EntryDecision& decision, const std::vector<Reason>& closed_by) && {
    if (plan_.counts) tell_jobs(*plan_.counts);
    if (!plan_.counts) {
      tell_fixed("R3: the group is blind, so it asks for nothing new and holds its last maximum");
    } else if (plan_.removal.cause == Cause::drain) {
      tell_fixed("an operator's drain");
    } else if (plan_.down) {
      tell_fixed(why_down());
    } else {
      tell_sizing();
      if (plan_.starved_jobs > 0)
        step("starved", plan_.starved_jobs, "idle slots hold back the request, and cannot run these jobs");
    }
    tell_proposal();
    tell_ruling(decision, closed_by);
    return std::move(steps_);
  }

 private:
  template <class... Args>
  void step(std::string subject, const auto& result, fmt::format_string<Args...> why, Args&&... args) {
    steps_.push_back(
        {std::move(subject), fmt::to_string(result), fmt::format(why, std::forward<Args>(args)...)});
  }

  void tell_jobs(const EntryCounts& seen) {
    const auto& idle = seen.jobs.idle;
    step("idle jobs that match", idle.jobs(), "of {} in the group; {} match no other entry",
         whole_.jobs.counts.idle, idle.jobs_only_here());
    if (seen.jobs.idle_on_curbed_schedds > 0) {
      step("left out", seen.jobs.idle_on_curbed_schedds, "more match, but wait on a curbed schedd");
    }
  }

  [[nodiscard]] std::string why_down() const {
    for (const auto& downtime : input_.orders.downtimes) {
      if (!downtime.reason.empty() && downtime.holds_at(input_.now.unix_time) &&
          downtime.scope.covers(group_.name, *plan_.entry))
        return "the entry is down: " + downtime.reason;
    }
    return "the entry is down, by its Factory's word or by `glidepath down`";
  }

  void tell_fixed(std::string_view why) {
    step("REQUEST idle", plan_.size.idle, "{}", why);
    step("REQUEST max", plan_.size.max, "likewise");
  }

  void tell_sizing() {
    for (const auto& [subject, result, why, figures] : plan_.size.steps) {
      const auto [a, b, c] = std::array{text_of(figures[0]), text_of(figures[1]), text_of(figures[2])};
      step(std::string(subject), text_of(result), fmt::runtime(why), a, b, c);
    }
  }

  void tell_proposal() {
    if (plan_.pilots) {
      step("pilots at the Factory", plan_.pilots->idle + plan_.pilots->running, "{} queued and {} running{}",
           plan_.pilots->idle, plan_.pilots->running,
           plan_.pilots->held > 0 ? fmt::format(", besides {} held", *plan_.pilots->held) : "");
    }
    const auto propose = [&](std::string_view why) {
      step("removal proposed", to_string(plan_.removal.level), "{}", why);
    };
    if (!plan_.counts) return propose("a blind group proposes none");
    if (plan_.removal.cause == Cause::drain) return propose("by the drain");
    if (group_.removal.disabled) return propose("removal.type is disable");
    if (group_.sizing.policy == config::Sizing::Policy::packing) {
      if (!plan_.pilots) return propose("the Factory gives no count, so there may be a surplus");
      return propose(plan_.removal.level == Removal::no ? "no more are queued than the request and its margin"
                                                        : "more are queued than the request and its margin");
    }
    const auto& history = whole_.memory.entries.at(plan_.entry->id).history;
    const auto* const cause =
        plan_.removal.cause == Cause::automatic ? "automatic" : "by the group's `removal`";
    propose(fmt::format("{}; cycles in a row with no idle job: {}, no slot in use: {}, no slot: {}", cause,
                        history.no_idle_jobs, history.no_slot_in_use, history.no_slots));
  }

  void tell_ruling(const EntryDecision& decision, const std::vector<Reason>& closed_by) {
    if (decision.purge)
      step("earlier ids", "IDLE", "their queued pilots would give jobs the submit token, so all of those go");
    if (plan_.removal.level == Removal::no) return step("REQUEST removal", "NO", "none was proposed");
    // A drain may pass a gate that is still settling.
    for (const auto& reasons : {decision.permit ? std::vector<Reason>{} : closed_by, decision.reasons}) {
      for (const auto& each : reasons) {
        step("gate", fmt::format("{} {}", each.rule(), each.name()), "{}: {}. Try: {}", each.source,
             each.detail, each.remedy);
      }
    }
    if (!decision.permit) return step("REQUEST removal", "NO", "the gate gave no permit");
    step("REQUEST removal", to_string(decision.permit->level()), "permitted by the gate, with a margin of {}",
         decision.margin);
  }

  const cycle::CycleInput& input_;
  const config::Group& group_;
  const GroupPlan& whole_;
  const EntryPlan& plan_;
  std::vector<Step> steps_;
};

std::string why_not_asked(const config::Group& group, const Entry& entry, UnixTime now) {
  if (!group.factories.contains(entry.id.collector)) return "it does not use that Factory";
  const auto clause = failing_clause(group.entries.at(now), entry.ad);
  return clause.empty() ? "it failed to plan in this cycle" : "in `entries`, " + clause;
}

}  // namespace

std::vector<Explanation> entry(const cycle::Cycle& cycle, const Scope& scope) {
  const auto closed_by = cycle.gate.reasons(cycle.decisions->config->safety, cycle.ruled_at);
  std::vector<Explanation> explanations;
  for (const auto& [of, plan, entries] : cycle.decisions->groups) {
    const auto& group = *of;
    for (const auto& factory_ads : cycle.input->snapshot.factories | std::views::values) {
      for (const auto& offered : factory_ads->entries) {
        if (!scope.covers(group.name, *offered)) continue;
        const auto where = fmt::format("{} at {}", offered->id.name, offered->id.collector);
        const auto found = std::ranges::find(entries, offered->id, &EntryDecision::id);
        if (found == entries.end()) {
          explanations.push_back(
              {group.name, fmt::format("does not ask {}: {}", where,
                                       why_not_asked(group, *offered, cycle.input->now.unix_time))});
          continue;
        }
        explanations.push_back(
            {group.name, (cycle.input->asleep ? "would, were this standby awake, ask " : "asks ") + where,
             Telling(*cycle.input, group, *plan, *found->plan).tell(*found, closed_by)});
        if (found->not_sent && !cycle.input->asleep)
          explanations.back().heading =
              fmt::format("sends NO REQUEST to {}: {}. It would ask this", where, *found->not_sent);
      }
    }
  }
  return explanations;
}

}  // namespace glidepath::explain
