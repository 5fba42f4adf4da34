#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "condor/reads.hpp"
#include "publish/monitoring.hpp"

namespace glidepath::actors {
namespace {

/// Stands for the pool's collectors, which are one HA set.
class PoolCollectors {
 public:
  using Handle = PoolActor;

  PoolCollectors(Handle::pointer self, Environment* environment)
      : self_(self), context_(context_of(self, *environment)) {}

  Handle::behavior_type behavior() {
    return {
        pong,
        [this](const Read& read) {
          const auto session = condor::Session::for_pool(context_, *read.config).within(read.timeout);
          return reading_.answer<safety::SourceReply>(self_,
                                                      condor::read_pool(session, read.config, memory_));
        },
        [this](const PublishMonitoring& request) {
          return monitoring_.answer<void>(self_, publish_monitoring(request));
        },
        [this](const Resume& resume) {
          (*resume.function)();
          reading_.collect();
          monitoring_.collect();
        },
    };
  }

 private:
  Task<SourceResult<>> publish_monitoring(PublishMonitoring what) {
    const auto& pool = what.config->pool;
    const condor::Session session(context_, pool.token_dir, what.timeout, what.config->tool_settings);
    SourceResult<> outcome;
    for (auto left = pool.collectors.size(); const auto& collector : pool.collectors) {
      const auto sent = co_await publish_at(collector, session.with_time_share(left--), what);
      if (!sent)
        outcome =
            source_failure(sent.error().kind, collector + ": " + sent.error().detail, sent.error().remedy);
    }
    co_return outcome;
  }

  Task<SourceResult<>> publish_at(std::string collector, condor::Session session,
                                  const PublishMonitoring& what) {
    const auto ours = publish::our_monitoring_ads(what.config->name, collector);
    const auto encode = [&](const publish::SentAds& sent) -> Task<std::vector<publish::AdText>> {
      co_return publish::encode_monitoring_ads(*what.decisions, what.input->snapshot, what.cycle_time, sent);
    };
    if (!what.input) {
      sent_.erase(collector);
      co_return co_await publish::withdraw(session, ours);
    }
    const auto outcome = co_await publish::advertise(session, ours, sent_[collector],
                                                     publish::RefreshSchedule(what.config->interval), encode);
    co_return outcome.transform([](const auto&) {});
  }

  Handle::pointer self_;
  process::Context context_;
  condor::PoolMemory memory_;
  std::map<std::string, publish::SentAds> sent_;  // By collector.
  TaskSlot reading_;
  TaskSlot monitoring_;
};

}  // namespace

PoolActor spawn_pool(caf::actor_system& system, Environment& environment) {
  return spawn_class<PoolCollectors>(system, &environment);
}

}  // namespace glidepath::actors
