#include "actors/planning.hpp"

namespace glidepath::actors {

SourceId Planning::source_of(std::size_t group) const {
  return {SourceId::Kind::group, supervision_.config().groups[group].name};
}

Duration Planning::time_to_plan() const {
  return std::max(supervision_.config().interval, supervision_.config().safety.query_timeout);
}

void Planning::start() {
  const auto groups = supervision_.config().groups.size();
  const auto round = round_ =
      std::make_shared<Round>(supervision_.controller.observe(supervision_.now()), Plans(groups),
                              std::vector<demand::DraftPtr>(groups), groups);
  if (groups == 0) finish(round);
  for (std::size_t lane = 0; lane < supervision_.environment.planning_lanes; ++lane) plan_next_group(round);
}

void Planning::plan_next_group(const RoundPtr& round) {
  if (round != round_ || round->begun == round->plans.size()) return;
  const auto i = round->begun++;
  const auto group = source_of(i);
  const auto late = late_.find(group);
  if (late == late_.end()) {
    return ask(group, round->input,
               [this, round, i](SourceResult<demand::DraftPtr> draft) { take(round, i, std::move(draft)); });
  }
  const auto failure = late->second;
  if (supervision_.children.is_running(group) && asked_on_the_side_.insert(group).second) {
    ask(group, round->input, [this, group](const SourceResult<demand::DraftPtr>& draft) {
      asked_on_the_side_.erase(group);
      if (draft) late_.erase(group);
    });
  }
  take(round, i, std::unexpected(failure));
}

void Planning::fail(Round& round, std::size_t group, const Failure& failure) {
  supervision_.controller.record_failure(source_of(group), failure, supervision_.now());
  round.plans[group] = std::unexpected(failure);
}

void Planning::take(const RoundPtr& round, std::size_t group, SourceResult<demand::DraftPtr> draft) {
  if (round != round_) return;
  if (!draft) fail(*round, group, draft.error());
  if (draft) round->last_to_answer = group;
  round->drafts[group] = std::move(draft).value_or(nullptr);
  --round->missing > 0 ? plan_next_group(round) : finish(round);
}

void Planning::finish(const RoundPtr& round) {
  using Finished = std::vector<GroupPlanPtr>;
  const auto on_finished = [this, round](SourceResult<Finished> finished) {
    if (round != round_) return;
    for (std::size_t i = 0; i < round->plans.size(); ++i) {
      if (round->plans[i] && finished) round->plans[i] = std::move((*finished)[i]);
      if (round->plans[i] && !finished) fail(*round, i, finished.error());
    }
    round_.reset();
    on_planned_(round->input, round->plans);
  };
  // The one that answered last is the least likely to have got stuck since.
  if (!round->last_to_answer) return on_finished(Finished{});
  supervision_.children.ask<GroupActor, Finished>(source_of(*round->last_to_answer),
                                                  FinishPlans{{}, round->input, std::move(round->drafts)},
                                                  time_to_plan(), on_finished);
}

void Planning::ask(const SourceId& group, const cycle::CycleInputPtr& input,
                   std::function<void(SourceResult<demand::DraftPtr>)> on_draft) {
  supervision_.children.ask<GroupActor, demand::DraftPtr>(
      group, DraftPlan{{}, input, supervision_.controller.memory_of(group.name)}, time_to_plan(),
      [this, group, on_draft = std::move(on_draft)](SourceResult<demand::DraftPtr> draft) {
        if (!draft && draft.error().kind == Failure::Kind::timeout) late_[group] = draft.error();
        on_draft(std::move(draft));
      });
}

}  // namespace glidepath::actors
