#include <algorithm>

#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "cycle/decide.hpp"
#include "demand/match_index.hpp"

namespace glidepath::actors {
namespace {

/// Plans off the supervisor's thread, so that groups run side by side and a crash costs only one.
class Group {
 public:
  using Handle = GroupActor;

  Group(Handle::pointer, Environment* environment, std::string name)
      : environment_(*environment), name_(std::move(name)) {}

  Handle::behavior_type behavior() {
    return {pong,
            [this](DraftPlan& request) {
              const auto& seen = *request.input;
              const auto& config = *seen.setup.config;
              const auto& group = *std::ranges::find(config.groups, name_, &config::Group::name);
              return Reply<demand::DraftPtr>{{},
                                             environment_.draft_plan(cycle::plan_input(seen, group, &cache_),
                                                                     std::move(request.memory))};
            },
            [](FinishPlans& request) {
              return Reply<std::vector<GroupPlanPtr>>{{}, demand::finish_plans(std::move(request.drafts))};
            }};
  }

 private:
  Environment& environment_;
  std::string name_;
  demand::MatchCache cache_;
};

}  // namespace

GroupActor spawn_group(caf::actor_system& system, Environment& environment, std::string name) {
  return spawn_class<Group>(system, &environment, std::move(name));
}

}  // namespace glidepath::actors
