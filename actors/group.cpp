#include <algorithm>

#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "demand/sieve.hpp"

namespace glidepath::actors {
namespace {

/// Plans off the supervisor's thread, so that groups run side by side and a crash costs only one.
class Group {
 public:
  using Handle = GroupActor;

  Group(Handle::pointer, World* world, std::string name) : world_(*world), name_(std::move(name)) {}

  Handle::behavior_type behavior() {
    return {[this](Plan& request) {
      const auto& seen = *request.observation;
      const auto& config = *seen.setup.config;
      const auto& group = *std::ranges::find(config.groups, name_, &config::Group::name);
      auto plan = world_.plan({config, group, seen.sight, seen.orders, seen.now.unix_time, &cache_},
                              std::move(request.memory));
      return Outcome<demand::GroupPlanPtr>{{}, std::make_shared<demand::GroupPlan>(std::move(plan))};
    }};
  }

 private:
  World& world_;
  std::string name_;
  demand::MatchCache cache_;
};

}  // namespace

GroupActor spawn_group(caf::actor_system& system, World& world, std::string name) {
  return spawn_class<Group>(system, &world, std::move(name));
}

}  // namespace glidepath::actors
