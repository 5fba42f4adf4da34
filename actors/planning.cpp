#include "actors/planning.hpp"

namespace glidepath::actors {

void Planning::start() {
  const auto groups = supervision_.config().groups.size();
  const auto round = round_ =
      std::make_shared<Round>(supervision_.controller.observe(supervision_.now()), Plans(groups), groups);
  if (groups == 0) on_planned_(std::exchange(round_, nullptr)->input, {});
  for (std::size_t lane = 0; lane < supervision_.environment.planning_lanes; ++lane) plan_next_group(round);
}

void Planning::plan_next_group(const RoundPtr& round) {
  if (round != round_ || round->begun == round->plans.size()) return;
  const auto i = round->begun++;
  const SourceId group{SourceId::Kind::group, supervision_.config().groups[i].name};
  const auto late = late_.find(group);
  if (late == late_.end()) {
    return ask(group, round->input,
               [this, round, i](SourceResult<GroupPlanPtr> plan) { take(round, i, std::move(plan)); });
  }
  const auto failure = late->second;
  if (supervision_.children.is_running(group) && asked_on_the_side_.insert(group).second) {
    ask(group, round->input, [this, group](const SourceResult<GroupPlanPtr>& plan) {
      asked_on_the_side_.erase(group);
      if (plan) late_.erase(group);
    });
  }
  take(round, i, std::unexpected(failure));
}

void Planning::take(const RoundPtr& round, std::size_t group, SourceResult<GroupPlanPtr> plan) {
  if (round != round_) return;
  if (!plan) {
    supervision_.controller.record_failure({SourceId::Kind::group, supervision_.config().groups[group].name},
                                           plan.error(), supervision_.now());
  }
  round->plans[group] = std::move(plan);
  if (--round->missing > 0) return plan_next_group(round);
  round_.reset();
  on_planned_(round->input, round->plans);
}

void Planning::ask(const SourceId& group, const cycle::CycleInputPtr& input,
                   std::function<void(SourceResult<GroupPlanPtr>)> on_plan) {
  const auto& config = supervision_.config();
  supervision_.children.ask<GroupActor, GroupPlanPtr>(
      group, Plan{{}, input, supervision_.controller.memory_of(group.name)},
      std::max(config.interval, config.safety.query_timeout),
      [this, group, on_plan = std::move(on_plan)](SourceResult<GroupPlanPtr> plan) {
        if (!plan && plan.error().kind == Failure::Kind::timeout) late_[group] = plan.error();
        on_plan(std::move(plan));
      });
}

}  // namespace glidepath::actors
