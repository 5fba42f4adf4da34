#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "condor/reads.hpp"

namespace glidepath::actors {
namespace {

/// Reads one Factory collector.
class FactoryReader {
 public:
  using Handle = SourceActor;

  FactoryReader(Handle::pointer self, Environment* environment, std::string collector)
      : self_(self), context_(context_of(self, *environment)), collector_(std::move(collector)) {}

  Handle::behavior_type behavior() {
    return {
        pong,
        [this](const Read& read) {
          const auto& factory = read.config->factory(collector_);
          const condor::Session session(context_, factory.token_dir, read.timeout,
                                        read.config->tool_settings);
          return reading_.answer<safety::SourceReply>(self_,
                                                      condor::read_factory(session, read.config, factory));
        },
        [this](const Resume& resume) {
          (*resume.function)();
          reading_.collect();
        },
    };
  }

 private:
  Handle::pointer self_;
  process::Context context_;
  std::string collector_;
  TaskSlot reading_;
};

}  // namespace

SourceActor spawn_factory(caf::actor_system& system, Environment& environment, std::string collector) {
  return spawn_class<FactoryReader>(system, &environment, std::move(collector));
}

}  // namespace glidepath::actors
