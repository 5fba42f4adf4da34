#include "report/explain/entries_for_job.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "demand/plan.hpp"
#include "report/build_report.hpp"
#include "report/explain/clauses.hpp"
#include "report/jobs/group_supply.hpp"

namespace glidepath::explain {
namespace {

constexpr std::size_t most_obstacles_told = 3;

/// The first few, as one.
Obstacle joined(std::span<const Obstacle> obstacles) {
  std::vector<std::string> texts;
  std::vector<std::string> values;
  for (const auto& each : obstacles | std::views::take(most_obstacles_told)) {
    texts.push_back(each.text);
    if (!each.values.empty() && !std::ranges::contains(values, each.values)) values.push_back(each.values);
  }
  if (obstacles.size() > most_obstacles_told) texts.emplace_back("and more");
  return {fmt::to_string(fmt::join(texts, "; ")), fmt::to_string(fmt::join(values, "; "))};
}

/// Slots make no difference to where a job can run once the planner has learnt from them, and counting them
/// is slow.
PoolPtr without_slots(const Pool& pool) {
  const auto schedds_only = std::make_shared<Pool>();
  schedds_only->schedds = pool.schedds;
  return schedds_only;
}

/// One job before one group's entries.
class GroupExplainer {
 public:
  GroupExplainer(const cycle::CycleInput& input, const GroupDecision& decided, const std::string& schedd,
                 const QueuePtr& job, JobAnswer& result)
      : input_(input),
        decided_(decided),
        group_(demand::with_clock_stopped(*decided.group, input.now.unix_time)),
        snapshot_(input.snapshot),
        shape_(job->shapes.front()),
        job_(job->ad_of(shape_)),
        result_(result) {
    snapshot_.queues = {{schedd, job}};
    if (decided.plan->visibility == Visibility::full && input.adds_history)
      snapshot_.pool = without_slots(*snapshot_.pool);
  }

  Explanation run(const health::Problems& problems, const Scope& scope) && {
    Explanation explanation{result_.about, group_.name};
    if (decided_.plan->visibility != input_.snapshot.visibility_of(group_)) {
      explanation.summary = "could not be planned in that cycle";
      return explanation;
    }
    const auto plan = plan_alone(group_);
    if (plan.visibility == Visibility::blind) {
      explanation.summary = "is blind: the pool collector is failing";
    } else if (plan.jobs.counts.idle + plan.jobs.counts.running == 0) {
      explanation.summary = "does not take it: in `jobs`, " + failing_clause(group_.jobs, job_);
    } else {
      if (decided_.plan->outlook) supply_.emplace(input_, decided_, problems, texts_);
      explanation.steps = steps_at_entries(plan, scope);
      if (scope.names_entries()) add_entries_left_out(plan, scope, explanation.steps);
      const auto failing = report::failing_factories(group_, snapshot_);
      explanation.summary = fmt::format(
          "takes it, and it matches {} of {} entries{}", std::ranges::count_if(plan.entries, matches),
          plan.entries.size(),
          failing.empty()
              ? ""
              : fmt::format("; those of the failing Factory {} are unknown", first_few(failing, 3)));
    }
    return explanation;
  }

 private:
  static bool matches(const EntryPlan& plan) { return plan.counts->jobs.shapes > 0; }

  [[nodiscard]] GroupPlan plan_alone(const config::Group& group) const {
    demand::PlanInput alone{*input_.setup.config, group, snapshot_, input_.orders, input_.now.unix_time};
    alone.explains = true;
    return demand::plan_group(alone, decided_.plan->memory);
  }

  /// The planner does not judge the pilots of an entry that `match` rules out.
  const JobOutlook& outlook_without_match() {
    if (!without_match_) {
      auto group = group_;
      group.match = Expression::constant(true);
      without_match_ = plan_alone(group).outlook;
    }
    return *without_match_;
  }

  std::vector<Step> steps_at_entries(const GroupPlan& plan, const Scope& scope) {
    std::vector<Step> steps;
    for (std::size_t i = 0; i < plan.entries.size(); ++i) {
      const auto& each = plan.entries[i];
      if (!scope.covers(group_.name, *each.entry)) continue;
      const auto obstacles = obstacles_at(plan, i);
      auto told = joined(obstacles);
      if (matches(each) && shape_.counts.idle == 0) {
        told = {};
      } else if (matches(each)) {
        told.text = obstacles.empty() ? remark_on_supply(each) : "but " + told.text;
      } else if (obstacles.empty()) {
        told.text = fmt::format("it is down {}, and ignore_down_entries is set", report::why_down(each));
      }
      steps.push_back(add_to_reasons(each.entry->id, matches(each), told));
      if (obstacles.size() == 1 && shape_.counts.idle > 0) add_to_without(each.entry->id, obstacles.front());
    }
    std::ranges::stable_partition(steps, [](const Step& step) { return step.result == "matches"; });
    return steps;
  }

  void add_entries_left_out(const GroupPlan& plan, const Scope& scope, std::vector<Step>& steps) {
    for (const auto& factory_ads : snapshot_.factories | std::views::values) {
      for (const auto& offered : factory_ads->entries) {
        if (!scope.covers(group_.name, *offered) ||
            std::ranges::contains(plan.entries, offered, &EntryPlan::entry))
          continue;
        steps.push_back(add_to_reasons(
            offered->id, false,
            {"the group leaves it out: " + why_left_out(group_, *offered, input_.now.unix_time)}));
      }
    }
  }

  std::vector<Obstacle> obstacles_at(const GroupPlan& alone, std::size_t i) {
    const auto& plan = alone.entries[i];
    if (!plan.counts->jobs.skipped_job.empty()) {
      return {{shape_.unreadable.empty() ? "the job is skipped: an expression ends in error for it"
                                         : fmt::format("the job is skipped: cannot read its {}",
                                                       fmt::join(shape_.unreadable, ", "))}};
    }
    if (const auto clause = failing_clause(group_.entries, plan.entry->ad); !clause.empty())
      return {{"it is only being drained: in `entries`, " + clause}};
    auto obstacles = matches(plan) ? std::vector<Obstacle>{} : mismatches(group_.match, job_, plan.entry->ad);
    const auto& outlook = obstacles.empty() ? *alone.outlook : outlook_without_match();
    const auto cores = obstacle_of_cores(plan);
    if (cores) obstacles.push_back(*cores);
    for (const auto& refusal : outlook.entries[i].refusals) {
      if (!cores || !refusal.clause.starts_with("RequestCpus")) obstacles.push_back(obstacle_of(refusal));
    }
    return obstacles;
  }

  [[nodiscard]] std::optional<Obstacle> obstacle_of_cores(const EntryPlan& plan) const {
    if (!plan.most_cpus) return {{"its GLIDEIN_CPUS and GLIDEIN_ESTIMATED_CPUS give no number of cores"}};
    const auto& cores = job_["RequestCpus"];
    if (cores.number().value_or(1) <= static_cast<double>(*plan.most_cpus)) return std::nullopt;
    const auto request = "RequestCpus = " + cores.literal();
    return {{fmt::format("{}, and its nodes have {} cores", request, *plan.most_cpus),
             {},
             ClauseOf::request,
             request}};
  }

  /// What the cycle decided there, and the entry's place among the group's. Null if the group was blind.
  [[nodiscard]] std::pair<const EntryDecision*, std::size_t> decision_at(const EntryId& id) const {
    const auto found = std::ranges::find(decided_.entries, id, &EntryDecision::id);
    if (!supply_ || found == decided_.entries.end()) return {};
    return {&*found, static_cast<std::size_t>(found - decided_.entries.begin())};
  }

  /// At an entry whose pilots may run the job.
  [[nodiscard]] std::string remark_on_supply(const EntryPlan& alone) const {
    const auto [decision, place] = decision_at(alone.entry->id);
    if (decision == nullptr) return "but the group was blind in that cycle";
    if (alone.counts->jobs.idle_on_curbed_schedds > 0)
      return "but its schedd is curbed, so it asks for no pilot";
    if (input_.followed.contains(alone.entry->id.collector) && !decision->plan->down)
      return "and may run there; only the leader knows what it asks for";
    if (decision->not_sent) return "but no request is sent there: " + *decision->not_sent;
    if (const auto& obstacle = supply_->obstacle_at(place); !obstacle.empty())
      return "but is not provided for there: " + obstacle;
    if (auto remark = remark_on_tier(*decision, decided_.plan->outlook->entries[place]); !remark.empty())
      return remark;
    if (decision->idle == 0) return "and may run there, but no pilot is asked for; see `explain --entry`";
    if (!is_among_verdicts(report::JobVerdict::pilots_asked)) return "and may run there";
    return result_.preview ? "and pilots would be asked for" : "and pilots are asked for";
  }

  /// Empty unless the entry's tier, or the lack of room that leads to a later one, bears on the job.
  [[nodiscard]] std::string remark_on_tier(const EntryDecision& decision, const EntryOutlook& outlook) const {
    const auto& config = *input_.setup.config;
    const auto* tier = report::tier_of(config, *decision.plan);
    const bool is_held_back = is_among_verdicts(report::JobVerdict::held_back);
    if (tier != nullptr && !has_waited(tier->after)) return "but " + report::only_after(*tier);
    if (is_held_back && !outlook.tier_limit.empty()) return "but " + outlook.tier_limit;
    if (is_held_back && outlook.is_full && !config.tiers.empty()) return "but pilots stay queued there";
    if (tier != nullptr && outlook.is_later && decision.idle == 0)
      return "and may run there; " + report::only_for_the_rest(*tier);
    return {};
  }

  /// Whether the longest-waiting of the like jobs is known to have.
  [[nodiscard]] bool has_waited(Seconds wait) const {
    const auto since = shape_.idle_since.time;
    return wait <= Seconds{0} || (since != 0 && input_.now.unix_time - since >= wait.count());
  }

  [[nodiscard]] bool is_among_verdicts(report::JobVerdict verdict) const {
    return std::ranges::contains(result_.like_jobs, verdict, &Outcome::verdict);
  }

  Step add_to_reasons(const EntryId& id, bool is_match, const Obstacle& told) {
    auto& all = result_.reasons;
    auto found = std::ranges::find(
        all, std::tie(group_.name, is_match, told.text),
        [](const EntryGroup& each) { return std::tie(each.group, each.matches, each.why); });
    if (found == all.end())
      found = all.insert(all.end(), {group_.name, is_match, told.text, told.values, {}});
    found->entries.push_back(id.short_name());
    return {id.name, is_match ? "matches" : "no",
            told.values.empty() ? told.text : fmt::format("{} with {}", told.text, told.values)};
  }

  /// An entry that is down, sick or at its limit would not take the job anyway.
  void add_to_without(const EntryId& id, const Obstacle& only) {
    const auto [decision, place] = decision_at(id);
    if (!only.part || decision == nullptr || !supply_->obstacle_at(place).empty()) return;
    auto& all = result_.without;
    auto found =
        std::ranges::find(all, std::tie(group_.name, *only.part, only.clause),
                          [](const Without& each) { return std::tie(each.group, each.part, each.clause); });
    if (found == all.end()) found = all.insert(all.end(), {group_.name, *only.part, only.clause, {}, {}});
    found->entries.push_back(id.short_name());
  }

  const cycle::CycleInput& input_;
  const GroupDecision& decided_;
  config::Group group_;
  Snapshot snapshot_;
  const JobShape& shape_;
  Ad job_;
  JobAnswer& result_;
  report::Texts texts_;
  std::optional<report::GroupSupply> supply_;
  std::shared_ptr<const JobOutlook> without_match_;
};

}  // namespace

std::vector<Explanation> go_through_entries(const cycle::Cycle& cycle, const health::Problems& problems,
                                            const Scope& scope, const std::string& schedd,
                                            const QueuePtr& job, JobAnswer& result) {
  std::vector<Explanation> by_group;
  for (const auto& decided : cycle.decisions->groups) {
    const auto& group = *decided.group;
    if (!scope.group.empty() && scope.group != group.name) continue;
    by_group.push_back(group.schedds.include(schedd)
                           ? GroupExplainer(*cycle.input, decided, schedd, job, result).run(problems, scope)
                           : Explanation{result.about, group.name, "does not read schedd " + schedd});
  }
  std::ranges::stable_sort(result.reasons, std::greater{}, [](const EntryGroup& each) {
    return std::tuple(each.matches, each.entries.size());
  });
  std::ranges::stable_sort(result.without, std::greater{},
                           [](const Without& each) { return each.entries.size(); });
  for (auto& each : result.without) {
    each.summary = fmt::format("{}, {} of group {} would take it", without(each.part, each.clause),
                               counted(std::ssize(each.entries), "entry", "entries"), each.group);
  }
  return by_group;
}

}  // namespace glidepath::explain
