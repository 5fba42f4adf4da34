#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "condor/reads.hpp"

namespace glidepath::actors {
namespace {

class Schedd {
 public:
  using Handle = ScheddActor;

  Schedd(Handle::pointer self, World* world, std::string name)
      : self_(self), context_(context_of(self, *world)), name_(std::move(name)) {}

  Handle::behavior_type behavior() {
    return {
        [this](const Read& read) {
          const condor::Session session(context_, read.config->pool.token_dir,
                                        read.config->safety.query_timeout);
          return reading_.answer<safety::Snapshot>(
              self_,
              condor::read_queue(session, name_, read.address, read.config->job_attributes(), grouping_));
        },
        [this](const Resume& resume) {
          (*resume.function)();
          reading_.collect();
        },
    };
  }

 private:
  Handle::pointer self_;
  condor::Context context_;
  std::string name_;
  condor::Grouping grouping_;
  Errand reading_;
};

}  // namespace

ScheddActor spawn_schedd(caf::actor_system& system, World& world, std::string name) {
  return spawn_class<Schedd>(system, &world, std::move(name));
}

}  // namespace glidepath::actors
