#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"

namespace glidepath::actors {
namespace {

/// Writes our heartbeat to one Factory collector, and reads the others.
class Heart {
 public:
  using Handle = HeartActor;

  Heart(Handle::pointer self, Environment* environment, std::string collector)
      : self_(self), context_(context_of(self, *environment)), collector_(std::move(collector)) {}

  Handle::behavior_type behavior() {
    return {
        pong,
        [this](const Beat& request) {
          const auto& factory = request.config->factory(collector_);
          const condor::Session session(context_, factory.token_dir, request.timeout,
                                        request.config->tool_settings);
          return beating_.answer<OtherHeartbeats>(
              self_, publish::beat(session, request.config, factory, request.what));
        },
        [this](const Resume& resume) {
          (*resume.function)();
          beating_.collect();
        },
    };
  }

 private:
  Handle::pointer self_;
  process::Context context_;
  std::string collector_;
  TaskSlot beating_;
};

}  // namespace

HeartActor spawn_heart(caf::actor_system& system, Environment& environment, std::string collector) {
  return spawn_class<Heart>(system, &environment, std::move(collector));
}

}  // namespace glidepath::actors
