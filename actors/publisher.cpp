#include <list>

#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "publish/factory_collector.hpp"
#include "publish/lease_watch.hpp"
#include "publish/requests.hpp"

namespace glidepath::actors {
namespace {

using cycle::Mode;

/// How long a write that is under way may delay a withdrawal.
constexpr std::chrono::milliseconds grace{1000};

template <class T>
T take(std::optional<T>& slot) {
  T value = std::move(*slot);
  slot.reset();
  return value;
}

/// Lets the actor take the messages that have arrived, and then goes on.
Task<Done> yield(const process::Context& context) {
  struct Turn : std::suspend_always {
    const process::Context& context;
    std::shared_ptr<bool> alive = std::make_shared<bool>();
    void await_suspend(std::coroutine_handle<> waiter) const {
      context.post([waiter, weak = std::weak_ptr(alive)] {
        if (!weak.expired()) waiter.resume();
      });
    }
  };
  co_await Turn{{}, context};
  co_return {};
}

/// Writes to one Factory collector, strictly one write at a time. That is what keeps a publish that is on its
/// way from overwriting a revocation or a withdrawal (rule R2).
class Publisher {
 public:
  using Handle = PublisherActor;

  Publisher(Handle::pointer self, Environment* environment, std::string collector)
      : self_(self), context_(context_of(self, *environment)), collector_(std::move(collector)) {}

  Handle::behavior_type behavior() {
    return {
        pong,
        [this](const Publish& request) {
          if (next_publish_) next_publish_->reply(std::nullopt);
          auto later =
              next_publish_.emplace(request, PendingReply<std::optional<PublishResult>>(self_)).reply.later();
          keep_writing();
          return later;
        },
        [this](const Revoke& request) {
          if (next_publish_) next_publish_->revoked = true;
          if (revocations_.empty()) revoke_as_ = request.config;
          auto later = revocations_.emplace_back(self_).later();
          keep_writing();
          return later;
        },
        [this](const Withdraw& request) {
          next_publish_.reset();
          revocations_.clear();
          auto later = withdrawal_
                           .emplace(request.config, PendingReply<void>(self_),
                                    context_.now().instant + request.timeout)
                           .reply.later();
          self_->delayed_anon_send(Handle(self_), grace, GraceOver{});
          keep_writing();
          return later;
        },
        [this](const GraceOver&) {
          if (withdrawal_) writing_.cancel();
          keep_writing();
        },
        [this](const Resume& resume) {
          (*resume.function)();
          writing_.collect();
          keep_writing();
        },
    };
  }

 private:
  struct PendingPublish {
    Publish request;
    PendingReply<std::optional<PublishResult>> reply;
    bool revoked = false;
  };

  struct PendingWithdrawal {
    config::ConfigPtr config;
    PendingReply<void> reply;
    Instant deadline;
  };

  [[nodiscard]] publish::OurAds our_requests(const config::Config& config) const {
    return publish::our_requests(config, config.factory(collector_));
  }

  [[nodiscard]] condor::Session session(const config::Config& config) const {
    return {context_, config.factory(collector_).token_dir, config.safety.query_timeout,
            config.tool_settings};
  }

  /// Starts the next write, unless one is under way: a withdrawal first, the rest as they came.
  void keep_writing() {
    while (!writing_.busy()) {
      if (withdrawal_) {
        writing_.start(withdraw(take(withdrawal_)));
      } else if (!revocations_.empty() && !(next_publish_ && next_publish_->revoked)) {
        writing_.start(revoke(revoke_as_, std::exchange(revocations_, {})));
      } else if (next_publish_) {
        writing_.start(publish(take(next_publish_)));
      } else {
        return;
      }
    }
  }

  Task<Done> publish(PendingPublish pending) {
    const auto& [config, decisions, factory_ads, mode, commands] = pending.request;
    const auto& factory = config->factory(collector_);
    const auto now = context_.now();
    credentials::CredentialSet credential_set(*config, now.unix_time, commands, minted_);
    PublishResult result;
    const auto encode = [&](const publish::SentAds& sent) -> Task<std::vector<publish::AdText>> {
      if (!decisions) co_return {};
      publish::Destination to{factory, *factory_ads, sent, clock_, pending.revoked || !revocations_.empty()};
      auto requests = publish::encode_requests(*decisions, to, credential_set, now.instant);
      // Encoding takes a while, in which the gate may have closed or this actor may have been replaced.
      co_await yield(context_);
      if (!revocations_.empty() && !std::exchange(to.revoked, true))
        requests = publish::encode_requests(*decisions, to, credential_set, now.instant);
      result = {.skipped = std::move(requests.skipped),
                .warnings = std::move(requests.warnings),
                .ids = std::move(requests.ids)};
      co_return std::move(requests.ads);
    };

    SourceResult<> outcome;
    if (mode == Mode::serve) {
      may_hold_removal_ = true;
      const auto clock = co_await publish::advertise(session(*config), our_requests(*config), sent_,
                                                     publish::RefreshSchedule(config->interval), encode);
      // After a failure the collector may be another host, with another clock.
      clock_ = clock.value_or(std::nullopt);
      outcome = clock.transform([](const auto&) {});
    } else {
      co_await encode(sent_);
      if (mode == Mode::check) outcome = co_await publish::check_identity(session(*config), factory);
    }

    auto& warnings = result.warnings;
    std::ranges::move(credential_set.warnings(), std::back_inserter(warnings));
    result.expiries = credential_set.expiries();
    if (pending.revoked || !decisions) {
      lease_watch_.forget();
    } else {
      std::ranges::move(lease_watch_.observe(*decisions, factory, now.instant), std::back_inserter(warnings));
    }
    pending.reply(outcome.transform([&] { return std::optional(std::move(result)); }));
    co_return {};
  }

  Task<Done> revoke(config::ConfigPtr config, std::list<PendingReply<void>> replies) {
    SourceResult<> outcome;
    lease_watch_.forget();
    if (may_hold_removal_)
      outcome = co_await publish::revoke_removals(session(*config), our_requests(*config));
    may_hold_removal_ = !outcome;
    for (auto& reply : replies) reply(outcome);
    co_return {};
  }

  Task<Done> withdraw(PendingWithdrawal pending) {
    const auto& config = *pending.config;
    const condor::Session session(context_, config.factory(collector_).token_dir,
                                  pending.deadline - context_.now().instant, config.tool_settings);
    sent_ = {};
    pending.reply(co_await publish::withdraw(session, our_requests(config)));
    co_return {};
  }

  Handle::pointer self_;
  process::Context context_;
  std::string collector_;
  std::optional<publish::RemoteClock> clock_;
  publish::SentAds sent_;
  credentials::TokenCache minted_;
  publish::LeaseWatch lease_watch_;
  bool may_hold_removal_ = true;  // A predecessor may have left one.

  std::optional<PendingPublish> next_publish_;
  std::list<PendingReply<void>> revocations_;
  config::ConfigPtr revoke_as_;
  std::optional<PendingWithdrawal> withdrawal_;
  TaskSlot writing_;
};

}  // namespace

PublisherActor spawn_publisher(caf::actor_system& system, Environment& environment, std::string collector) {
  return spawn_class<Publisher>(system, &environment, std::move(collector));
}

}  // namespace glidepath::actors
