#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <tuple>

#include "demand/job_kinds.hpp"
#include "demand/plan.hpp"
#include "report/build_report.hpp"
#include "report/explain/clauses.hpp"
#include "report/explain/explanation.hpp"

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
  if (!plan.takes_share) return {"it is down, and ignore_down_entries is set", {}};
  if (!plan.most_cpus) return {"its GLIDEIN_CPUS and GLIDEIN_ESTIMATED_CPUS give no number of cores", {}};
  return {fmt::format("RequestCpus = {}, and its nodes have {} cores", job["RequestCpus"].literal(),
                      *plan.most_cpus),
          {}};
}

/// Nothing is asked for a job that no pilot of the entry can hold, whatever is asked for other jobs.
std::optional<Mismatch> misfit(const JobSize& job, const Resources& pilot) {
  constexpr std::array names{"RequestCpus", "RequestMemory", "RequestGPUs", "RequestDisk"};
  for (const auto& [name, amount] : std::views::zip(names, amounts)) {
    if (job.request.*amount <= pilot.*amount) continue;
    return Mismatch{fmt::format("but its {} fits no pilot there", name),
                    fmt::format("{} = {}, and a pilot has {}", name, job.request.*amount, pilot.*amount)};
  }
  return std::nullopt;
}

std::string why_no_pilot(const RequestSize& size) {
  switch (size.why_no_pilot) {
    case NoPilot::down: return "the entry is down";
    case NoPilot::blind: return "the group was blind in that cycle";
    case NoPilot::drained: return "the entry is being drained";
    case NoPilot::no_idle_jobs: return "that cycle saw no idle job for it; the next one may";
    case NoPilot::starved:
      return "idle slots there stop the request, although waiting jobs do not fit them or pass them over";
    case NoPilot::limit:
      return fmt::format("the limit {} stops the request", size.limits_triggered.at(0).name());
    case NoPilot::shared_limit: return "the request is cut to stay within running_glideins_total";
    case NoPilot::idle_slots_suffice: return "the idle slots there are counted as enough";
    case NoPilot::supply_suffices:
      return "free slots or other entries' pilots are counted on; see `explain --entry`";
    case NoPilot::not_wanted: return "the group's policy wants no more pilots there; see `explain --entry`";
  }
  std::unreachable();
}

std::string remark_on_requirements(const config::Config& config) {
  if (std::ranges::all_of(config.groups,
                          [](const auto& group) { return group.sizing.evaluates_requirements(); }))
    return "A new pilot is judged here. For the slots that the pool has now, see `condor_q -better-analyze`.";
  return "Only `jobs` and `match` are judged in a group that does not evaluate Requirements. The job's "
         "Requirements and the pilots' `start` can still keep it off a slot; see `condor_q -better-analyze`.";
}

/// Runs each group's planner on one job alone to see what it matches, and looks up what the cycle asked
/// there.
class JobExplainer {
 public:
  JobExplainer(const cycle::Cycle& cycle, const Scope& scope, const std::string& id,
               const std::string& schedd, const QueuePtr& job)
      : input_(*cycle.input),
        scope_(scope),
        snapshot_(input_.snapshot),
        shape_(job->shapes.front()),
        job_(job->ad_of(shape_)),
        size_(demand::size_of(*job, shape_)),
        schedd_(schedd),
        result_{fmt::format("Job {} on {}", id, schedd)} {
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

  void add_to(Answer& answer) && {
    std::ranges::stable_sort(result_.reasons, std::greater{}, [](const EntryGroup& each) {
      return std::tuple(each.matches, each.entries.size());
    });
    result_.verdict = verdict();
    if (unseen_) result_.verdict += " Some entries are unknown, since a source is failing.";
    answer.jobs.push_back(std::move(result_));
    std::ranges::move(by_group_, std::back_inserter(answer.explanations));
  }

 private:
  void explain_group(const GroupDecision& decided) {
    const auto group = demand::with_clock_stopped(*decided.group, input_.now.unix_time);
    auto& explanation = by_group_.emplace_back(result_.about, group.name);
    if (!group.schedds.include(schedd_)) {
      explanation.summary = "does not read schedd " + schedd_;
      return;
    }
    demand::PlanInput alone{*input_.setup.config, group, snapshot_, input_.orders, input_.now.unix_time};
    alone.explains = true;
    const auto plan = demand::plan_group(alone, decided.plan->memory);
    if (plan.visibility == Visibility::blind) {
      unseen_ = true;
      explanation.summary = "is blind: the pool collector is failing";
    } else if (plan.jobs.counts.idle + plan.jobs.counts.running == 0) {
      explanation.summary = "does not take it: in `jobs`, " + failing_clause(group.jobs, job_);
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
    explanation.summary =
        fmt::format("takes it, and it matches {} of {} entries", matching, plan.entries.size());
  }

  Mismatch remark_on_match(const EntryPlan& alone, const GroupDecision& decided) {
    ++matching_;
    if (shape_.counts.idle == 0) return {};
    const auto decision = std::ranges::find(decided.entries, alone.entry->id, &EntryDecision::id);
    if (decision == decided.entries.end()) return {"but the group was blind in that cycle", {}};
    const auto& plan = *decision->plan;
    if (!alone.refusal.empty())
      return misfit(size_, alone.largest_pilot.value()).value_or(Mismatch{"but " + alone.refusal, {}});
    if (alone.counts->jobs.idle_on_curbed_schedds > 0)
      return {"but its schedd is curbed, so it asks for no pilot", {}};
    if (decision->not_sent) return {"but no request is sent there: " + *decision->not_sent, {}};
    if (decision->idle == 0) return {"but " + why_no_pilot(plan.size), {}};
    ++asked_;
    return {"and pilots are asked for", {}};
  }

  void add_to_reason(EntryGroup reason, const EntryId& id) {
    auto& all = result_.reasons;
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
  const std::string& schedd_;
  JobVerdict result_;
  std::vector<Explanation> by_group_;
  Count matching_ = 0;
  Count asked_ = 0;
  bool taken_ = false;
  bool unseen_ = false;
};

}  // namespace

Answer job(const cycle::Cycle& cycle, const Scope& scope, const std::string& id, const FoundJobs& found) {
  Answer answer{.time = format_time(cycle.input->now.unix_time), .warnings = found.caveats};
  for (const auto& [schedd, queue] : found.by_schedd)
    JobExplainer(cycle, scope, id, schedd, queue).add_to(answer);
  answer.note =
      answer.jobs.empty()
          ? fmt::format(
                "no schedd that was asked has a job {} that is idle or running; no other job asks for pilots",
                id)
          : remark_on_requirements(*cycle.decisions->config);
  return answer;
}

Result<std::string> parse_job_id(std::string_view text) {
  const auto number = [](std::string_view part) {
    const auto value = parse_integer(part);
    return value >= 0 && value <= std::numeric_limits<int>::max() ? value : std::nullopt;
  };
  text = trim(text);
  const auto dot = text.find('.');
  const auto cluster = number(text.substr(0, dot));
  const auto process = dot == std::string_view::npos ? 0 : number(text.substr(dot + 1));
  if (!cluster || !process) return fail("must be CLUSTER.PROCESS, such as 1234.0");
  return fmt::format("{}.{}", *cluster, *process);
}

}  // namespace glidepath::explain
