#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "condor/reads.hpp"
#include "wire/monitoring.hpp"

namespace glidepath::actors {
namespace {

/// Stands for the pool's collectors, which are one HA set.
class PoolCollectors {
 public:
  using Handle = PoolActor;

  PoolCollectors(Handle::pointer self, World* world) : self_(self), context_(context_of(self, *world)) {}

  Handle::behavior_type behavior() {
    return {
        [this](const Read& read) {
          const condor::Session session(context_, read.config->pool.token_dir,
                                        read.config->safety.query_timeout);
          return reading_.answer<safety::Snapshot>(self_,
                                                   condor::read_pool(session, read.config, preferred_));
        },
        [this](const Announce& announcement) {
          return announcing_.answer<void>(self_, announce(announcement));
        },
        [this](const Resume& resume) {
          (*resume.function)();
          reading_.collect();
          announcing_.collect();
        },
    };
  }

 private:
  Task<Answer<>> announce(Announce what) {
    const auto& pool = what.config->pool;
    const condor::Session session(context_, pool.token_dir, what.timeout);
    wire::Announcement ads;
    if (what.decisions) ads = wire::monitoring_ads(*what.decisions, what.observation->sight, what.cycle_time);

    Answer<> outcome;
    for (auto left = pool.collectors.size(); const auto& collector : pool.collectors) {
      auto copy = left > 1 ? ads : std::exchange(ads, {});
      auto sent = co_await wire::publish_monitoring(session.hurried(left--), collector, what.config->name,
                                                    std::move(copy));
      if (!sent)
        outcome = failed(sent.error().kind, collector + ": " + sent.error().detail, sent.error().remedy);
    }
    co_return outcome;
  }

  Handle::pointer self_;
  condor::Context context_;
  std::size_t preferred_ = 0;
  Errand reading_;
  Errand announcing_;
};

}  // namespace

PoolActor spawn_pool(caf::actor_system& system, World& world) {
  return spawn_class<PoolCollectors>(system, &world);
}

}  // namespace glidepath::actors
