#include "report/explain/job.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "demand/job_kinds.hpp"
#include "demand/packing/pilot_size.hpp"
#include "demand/plan.hpp"
#include "demand/reconcile.hpp"
#include "report/build_report.hpp"
#include "report/explain/clauses.hpp"

namespace glidepath::explain {
namespace {

/// Why the planner passed the job over at an entry.
Mismatch obstacle(const config::Group& group, const JobShape& shape, const Ad& job, const EntryPlan& plan) {
  if (!plan.counts->jobs.skipped_job.empty()) {
    return {shape.unreadable.empty()
                ? "the job is skipped: an expression ends in error for it"
                : fmt::format("the job is skipped: cannot read its {}", fmt::join(shape.unreadable, ", ")),
            {}};
  }
  if (auto found = mismatch(group.match, job, plan.entry->ad)) return *std::move(found);
  if (plan.down && group.limits.ignore_down_entries)
    return {"it is down, and ignore_down_entries is set", {}};
  const auto cpus = cpus_of(plan.entry->ad);
  if (!cpus) return {"its GLIDEIN_CPUS and GLIDEIN_ESTIMATED_CPUS give no number of cores", {}};
  return {fmt::format("RequestCpus = {}, and its nodes have {} cores", job["RequestCpus"].literal(), *cpus),
          {}};
}

/// Packing asks for nothing for a job that no pilot of the entry can hold, whatever it asks for other jobs.
std::optional<Mismatch> misfit(const JobSize& job, const Entry& entry, const GroupMemory& memory,
                               UnixTime now) {
  const auto known = memory.entries.find(entry.id);
  PolicyMemory unused;
  const auto room =
      demand::packing::pilot_size(
          entry.ad, {}, now, known == memory.entries.end() ? PolicyMemory{} : known->second.learned, unused)
          .at_most;
  constexpr std::array names{"RequestCpus", "RequestMemory", "RequestGPUs", "RequestDisk"};
  for (const auto& [name, amount] : std::views::zip(names, amounts)) {
    if (job.request.*amount <= room.free.*amount) continue;
    return Mismatch{fmt::format("but its {} fits no pilot there", name),
                    fmt::format("{} = {}, and a pilot has {}", name, job.request.*amount, room.free.*amount)};
  }
  return std::nullopt;
}

/// Why the cycle asked for no pilot at an entry that the job matches. Nothing if it asked for one.
std::optional<std::string> why_no_pilot(const EntryPlan& alone, const EntryDecision* decision, bool packs) {
  if (alone.counts->jobs.idle_on_curbed_schedds > 0) return "its schedd is curbed, so it asks for no pilot";
  if (decision != nullptr && decision->not_sent) return "no request is sent there: " + *decision->not_sent;
  if (alone.down) return "the entry is down";
  if (decision == nullptr || !decision->plan->counts) return "the group was blind in that cycle";
  if (decision->idle > 0) return std::nullopt;
  const auto& plan = *decision->plan;
  if (plan.removal.cause == Proposal::Cause::drain) return "the entry is being drained";
  if (plan.counts->jobs.idle.jobs() == 0) return "that cycle saw no idle job for it; the next one may";
  if (plan.starved_jobs > 0)
    return "idle slots there stop the request, although waiting jobs do not fit them or pass them over";
  const auto stop =
      std::ranges::find(plan.size.limits_triggered, TriggeredLimit::Effect::stop, &TriggeredLimit::effect);
  if (stop != plan.size.limits_triggered.end())
    return fmt::format("the limit {} stops the request", stop->name());
  if (packs) return "free slots or other entries' pilots are counted on; see `explain --entry`";
  return plan.counts->slots.idle > 0 ? "the idle slots there are counted as enough"
                                     : "the group's policy wants no more pilots there; see `explain --entry`";
}

/// Goes through the groups for one job.
class JobExplainer {
 public:
  JobExplainer(const cycle::Cycle& cycle, const Scope& scope, const std::string& schedd, const QueuePtr& job)
      : input_(*cycle.input),
        scope_(scope),
        snapshot_(input_.snapshot),
        shape_(job->shapes.front()),
        job_(job->ad_of(shape_)),
        size_(demand::size_of(*job, shape_)) {
    result_.schedd = schedd;
    snapshot_.queues = {{schedd, job}};
    if (snapshot_.pool) {  // Slots make no difference to what a job matches, and counting them is slow.
      const auto schedds_only = std::make_shared<Pool>();
      schedds_only->schedds = snapshot_.pool->schedds;
      snapshot_.pool = schedds_only;
    }
    for (const auto& group : cycle.decisions->groups) {
      if (scope.group.empty() || scope.group == group.group->name) explain_group(group);
    }
  }

  JobExplanation result() && {
    std::ranges::stable_sort(result_.by_reason, std::greater{}, [](const EntryGroup& each) {
      return std::tuple(each.matches, each.entries.size());
    });
    result_.verdict = verdict();
    if (unseen_) result_.verdict += " Some entries are unknown, since a source is failing.";
    return std::move(result_);
  }

 private:
  void explain_group(const GroupDecision& decided) {
    const auto group = demand::with_clock_stopped(*decided.group, input_.now.unix_time);
    auto& explanation = result_.by_group.emplace_back(group.name, "");
    if (!group.schedds.include(result_.schedd)) {
      explanation.heading = "does not read schedd " + result_.schedd;
      return;
    }
    const auto plan =
        demand::plan_group({*input_.setup.config, group, snapshot_, input_.orders, input_.now.unix_time}, {});
    if (plan.visibility == Visibility::blind) {
      unseen_ = true;
      explanation.heading = "is blind: the pool collector is failing";
    } else if (plan.jobs.counts.idle + plan.jobs.counts.running == 0) {
      explanation.heading = "does not take it: in `jobs`, " + failing_clause(group.jobs, job_);
    } else {
      taken_ = true;
      unseen_ |= !report::failing_factories(group, snapshot_).empty();
      explain_entries(group, plan, decided, explanation);
    }
  }

  void explain_entries(const config::Group& group, const GroupPlan& plan, const GroupDecision& decided,
                       Explanation& explanation) {
    Count matching = 0;
    std::vector<Step> passed_over;
    for (const auto& each : plan.entries) {
      const bool matches = each.counts->jobs.shapes > 0;
      matching += matches ? 1 : 0;
      if (!scope_.covers(group.name, *each.entry)) continue;
      const auto [why, values] =
          matches ? remark_on_match(each, decided) : obstacle(group, shape_, job_, each);
      (matches ? explanation.steps : passed_over)
          .push_back({each.entry->id.name, matches ? "matches" : "no",
                      values.empty() ? why : fmt::format("{} with {}", why, values)});
      add_to_reason({group.name, matches, why, values, {}}, each.entry->id);
    }
    std::ranges::move(passed_over, std::back_inserter(explanation.steps));
    explanation.heading =
        fmt::format("takes it, and it matches {} of {} entries", matching, plan.entries.size());
  }

  Mismatch remark_on_match(const EntryPlan& alone, const GroupDecision& decided) {
    ++matching_;
    if (shape_.counts.idle == 0) return {};
    const bool packs = demand::packs(*decided.group);
    if (auto found =
            packs ? misfit(size_, *alone.entry, decided.plan->memory, input_.now.unix_time) : std::nullopt)
      return *std::move(found);
    const auto decision = std::ranges::find(decided.entries, alone.entry->id, &EntryDecision::id);
    const auto why = why_no_pilot(alone, decision == decided.entries.end() ? nullptr : &*decision, packs);
    if (why) return {"but " + *why, {}};
    ++asked_;
    return {"and pilots are asked for", {}};
  }

  void add_to_reason(EntryGroup reason, const EntryId& id) {
    auto& all = result_.by_reason;
    auto found = std::ranges::find(all, std::tie(reason.group, reason.why),
                                   [](EntryGroup& each) { return std::tie(each.group, each.why); });
    if (found == all.end()) found = all.insert(all.end(), std::move(reason));
    found->entries.push_back(id.short_name());
  }

  [[nodiscard]] std::string verdict() const {
    const auto entries = fmt::format("{} {}", matching_, matching_ == 1 ? "entry" : "entries");
    if (shape_.counts.idle == 0) return "It is running, so it needs no pilot.";
    if (!taken_)
      return unseen_ ? "No pilot is asked for: its group is blind."
                     : "No pilot is asked for: no group takes it.";
    if (matching_ == 0)
      return scope_.names_entries() ? "It does not match that entry."
                                    : "No pilot is asked for: it matches no entry.";
    if (asked_ == 0) return fmt::format("It matches {}, but no pilot is asked for.", entries);
    return fmt::format("It matches {}, and pilots are asked for at {}.", entries, asked_);
  }

  const cycle::CycleInput& input_;
  const Scope& scope_;
  Snapshot snapshot_;
  const JobShape& shape_;
  Ad job_;
  JobSize size_;
  JobExplanation result_;
  Count matching_ = 0;
  Count asked_ = 0;
  bool taken_ = false;
  bool unseen_ = false;
};

}  // namespace

JobExplanation job(const cycle::Cycle& cycle, const Scope& scope, const std::string& schedd,
                   const QueuePtr& job) {
  return JobExplainer(cycle, scope, schedd, job).result();
}

}  // namespace glidepath::explain
