#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "condor/reads.hpp"
#include "model/slot_ad.hpp"

namespace glidepath::actors {
namespace {

/// Reads one schedd or one Factory collector. `Source::read` starts a read, and keeps what it learns.
template <class Source>
class Reader {
 public:
  using Handle = SourceActor;

  Reader(Handle::pointer self, Environment* environment, std::string name)
      : self_(self), context_(context_of(self, *environment)), source_{std::move(name)} {}

  Handle::behavior_type behavior() {
    return {
        pong,
        [this](const Read& read) {
          return reading_.answer<safety::SourceReply>(self_, source_.read(context_, read));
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
  Source source_;
  TaskSlot reading_;
};

struct ScheddSource {
  std::string name;
  condor::ScheddMemory memory{};

  auto read(const process::Context& context, const Read& read) {
    const auto session = condor::Session::for_pool(context, *read.config).within(read.timeout);
    return condor::read_queue(session, name, read.address, WantedOfJobs::by(*read.config), memory,
                              read_by_start(*read.config, name, read.read_by_start));
  }
};

struct FactorySource {
  std::string collector;

  [[nodiscard]] auto read(const process::Context& context, const Read& read) const {
    const auto& factory = read.config->factory(collector);
    const condor::Session session(context, factory.token_dir, read.timeout, read.config->tool_settings);
    return condor::read_factory(session, read.config, factory);
  }
};

}  // namespace

SourceActor spawn_schedd(caf::actor_system& system, Environment& environment, std::string name) {
  return spawn_class<Reader<ScheddSource>>(system, &environment, std::move(name));
}

SourceActor spawn_factory(caf::actor_system& system, Environment& environment, std::string collector) {
  return spawn_class<Reader<FactorySource>>(system, &environment, std::move(collector));
}

}  // namespace glidepath::actors
