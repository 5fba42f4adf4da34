#include <algorithm>
#include <ranges>

#include "explain/clauses.hpp"
#include "explain/explain.hpp"

namespace glidepath::explain {
namespace {

using Cause = demand::Proposal::Cause;

/// Tells one group's request to one entry, step by step.
class Telling {
 public:
  Telling(const config::Group& group, const demand::GroupPlan& whole, const demand::EntryPlan& plan)
      : group_(group), whole_(whole), plan_(plan) {}

  std::vector<Step> tell(const safety::Ruling& ruling, const std::vector<safety::Reason>& closed_by) && {
    if (plan_.evidence) tell_jobs(*plan_.evidence);
    if (!plan_.evidence) {
      tell_fixed("R3: the group is blind, so it asks for nothing new and holds its last maximum");
    } else if (plan_.removal.cause == Cause::drain) {
      tell_fixed("an operator's drain");
    } else if (plan_.down) {
      tell_fixed("the entry is down, by its Factory's word or by `glidepath down`");
    } else {
      tell_idle(*plan_.evidence);
      tell_max(*plan_.evidence);
    }
    tell_proposal();
    tell_ruling(ruling, closed_by);
    return std::move(steps_);
  }

 private:
  template <class... Args>
  void step(std::string subject, const auto& result, fmt::format_string<Args...> why, Args&&... args) {
    steps_.push_back(
        {std::move(subject), fmt::to_string(result), fmt::format(why, std::forward<Args>(args)...)});
  }

  void tell_jobs(const demand::Evidence& seen) {
    const auto& idle = seen.jobs.idle;
    step("idle jobs that match", idle.jobs(), "of {} in the group; {} match no other entry",
         whole_.jobs.counts.idle, idle.jobs_only_here());
    if (seen.jobs.idle_on_curbed_schedds > 0) {
      step("left out", seen.jobs.idle_on_curbed_schedds, "more match, but wait on a curbed schedd");
    }
    step("this entry's share", idle.proportional(), "a job that matches k entries gives each 1/k of itself");
    step("pilots to run them", idle.pilots(seen.jobs.cpus_per_pilot), "at {} cores a pilot",
         seen.jobs.cpus_per_pilot);
  }

  void tell_fixed(std::string_view why) {
    step("REQUEST idle", plan_.size.idle, "{}", why);
    step("REQUEST max", plan_.size.max, "likewise");
  }

  void tell_idle(const demand::Evidence& seen) {
    const auto& [idle, max, restraints, working] = plan_.size;
    const auto& limits = group_.limits;
    if (working.demand > seen.jobs.idle.pilots(seen.jobs.cpus_per_pilot)) {
      step("raised to", working.demand, "running_glideins_per_entry.min");
    }
    step("not yet served", working.unserved, "less {} idle slots here", seen.slots.idle);
    if (working.room > 0) {
      if (working.tightest != nullptr)
        step("limited to", working.room, "the room left under {}", working.tightest);
      step("ramped up", working.ramped, "divided by ramp_up_attenuation, {}", limits.ramp_up_attenuation);
      step("with the reserve", working.ramped + working.reserve,
           "plus a third of the {} pilots for jobs idle over ten minutes, at most {}", working.unserved_old,
           limits.reserve_idle_per_entry);
      if (working.capped < working.ramped + working.reserve) {
        step("limited to", working.capped, "idle_glideins_per_entry.max");
      }
    }
    for (const auto& [name, count, threshold] : restraints) {
      step(name.starts_with("Curb") ? "halved by" : "stopped by", name, "{} slots, and it acts at {}", count,
           threshold);
    }
    const auto* const at_least = working.room > 0
                                     ? "pilots to keep queued; at least 1 while any job is unserved"
                                     : "no pilot to queue";
    step("REQUEST idle", std::min(idle, max), "{}", idle > max ? "no more than the maximum" : at_least);
  }

  void tell_max(const demand::Evidence& seen) {
    const auto running = seen.jobs.pilots_running_jobs;
    const auto* const floor =
        whole_.view == demand::View::partial ? "; R3: no lower than before, while a schedd is failing" : "";
    if (plan_.size.working.demand == 0)
      return step("REQUEST max", plan_.size.max, "the {} pilots that run jobs{}", running, floor);
    step("REQUEST max", plan_.size.max,
         "({} not yet served + {} pilots that run jobs) × relative_to_queue, {}, + 1{}",
         plan_.size.working.unserved, running, group_.limits.relative_to_queue, floor);
  }

  void tell_proposal() {
    if (plan_.pilots) {
      step("pilots at the Factory", plan_.pilots->idle + plan_.pilots->running, "{} queued and {} running",
           plan_.pilots->idle, plan_.pilots->running);
    }
    const auto propose = [&](std::string_view why) {
      step("removal proposed", to_string(plan_.removal.level), "{}", why);
    };
    if (!plan_.evidence) return propose("a blind group proposes none");
    if (plan_.removal.cause == Cause::drain) return propose("by the drain");
    if (group_.removal.disabled) return propose("removal.type is disable");
    const auto& history = whole_.memory.entries.at(plan_.entry->id).history;
    const auto* const cause =
        plan_.removal.cause == Cause::automatic ? "automatic" : "by the group's `removal`";
    propose(fmt::format("{}; cycles in a row with no idle job: {}, no slot in use: {}, no slot: {}", cause,
                        history.no_idle_jobs, history.no_slot_in_use, history.no_slots));
  }

  void tell_ruling(const safety::Ruling& ruling, const std::vector<safety::Reason>& closed_by) {
    if (plan_.removal.level == Removal::no) return step("REQUEST removal", "NO", "none was proposed");
    // A drain may pass a gate that is still settling.
    for (const auto& reasons : {ruling.permit ? std::vector<safety::Reason>{} : closed_by, ruling.reasons}) {
      for (const auto& [rule, name, source, detail, remedy] : reasons) {
        step("gate", fmt::format("{} {}", rule, name), "{}: {}. Try: {}", source, detail, remedy);
      }
    }
    if (!ruling.permit) return step("REQUEST removal", "NO", "the gate gave no permit");
    step("REQUEST removal", to_string(ruling.permit->level()), "permitted by the gate, with a margin of {}",
         ruling.margin);
  }

  const config::Group& group_;
  const demand::GroupPlan& whole_;
  const demand::EntryPlan& plan_;
  std::vector<Step> steps_;
};

std::string why_not_asked(const config::Group& group, const Entry& entry, UnixTime now) {
  if (!group.factories.contains(entry.id.collector)) return "it does not use that Factory";
  const auto clause = failing_clause(group.entries.at(now), entry.ad);
  return clause.empty() ? "it failed to plan in this cycle" : "in `entries`, " + clause;
}

}  // namespace

std::vector<Account> entry(const service::Cycle& cycle, const demand::Scope& scope, const Unsent& unsent) {
  const auto& [config, manifest, plans, all_rulings] = *cycle.decisions;
  const auto closed_by = cycle.gate.reasons(config->safety, cycle.ruled_at);
  std::vector<Account> accounts;
  for (const auto& [group, plan, rulings] : std::views::zip(config->groups, plans, all_rulings)) {
    for (const auto& offers : cycle.observation->sight.factories | std::views::values) {
      for (const auto& offered : offers->entries) {
        if (!scope.covers(group.name, offered->id)) continue;
        const auto where = fmt::format("{} at {}", offered->id.name, offered->id.collector);
        const auto found =
            std::ranges::find(plan->entries, offered->id, [](const auto& each) { return each.entry->id; });
        if (found == plan->entries.end()) {
          accounts.push_back(
              {group.name, fmt::format("does not ask {}: {}", where,
                                       why_not_asked(group, *offered, cycle.observation->now.unix_time))});
          continue;
        }
        const auto& ruling = rulings[static_cast<std::size_t>(found - plan->entries.begin())];
        accounts.push_back({group.name,
                            (cycle.asleep ? "would, were this standby awake, ask " : "asks ") + where,
                            Telling(group, *plan, *found).tell(ruling, closed_by)});
        if (const auto why = unsent.find({group.name, offered->id}); why != unsent.end())
          accounts.back().heading =
              fmt::format("sends NO REQUEST to {}: {}. It would ask this", where, why->second);
      }
    }
  }
  return accounts;
}

}  // namespace glidepath::explain
