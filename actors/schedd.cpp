#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "condor/reads.hpp"

namespace glidepath::actors {
namespace {

class Schedd {
 public:
  using Handle = SourceActor;

  Schedd(Handle::pointer self, Environment* environment, std::string name)
      : self_(self), context_(context_of(self, *environment)), name_(std::move(name)) {}

  Handle::behavior_type behavior() {
    return {
        pong,
        [this](const Read& read) {
          const auto session = condor::Session::for_pool(context_, *read.config).within(read.timeout);
          return reading_.answer<safety::SourceReply>(
              self_,
              condor::read_queue(session, name_, read.address, read.config->job_attributes(), memory_));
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
  std::string name_;
  condor::ScheddMemory memory_;
  TaskSlot reading_;
};

}  // namespace

SourceActor spawn_schedd(caf::actor_system& system, Environment& environment, std::string name) {
  return spawn_class<Schedd>(system, &environment, std::move(name));
}

}  // namespace glidepath::actors
