#include <fmt/ranges.h>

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
      : self_(self),
        context_(context_of(self, *environment)),
        collector_(std::move(collector)),
        run_(environment->seed) {}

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
                           .emplace(request.config, request.marks, PendingReply<void>(self_),
                                    context_.now().instant + request.timeout)
                           .reply.later();
          self_->delayed_anon_send(Handle(self_), grace, GraceOver{});
          keep_writing();
          return later;
        },
        [this](const Lead& lead) {
          follow(lead.tenure);
          return Reply<void>{};
        },
        [this](const GraceOver&) {
          if (withdrawal_ || (publishing_in_ && publishing_in_ != term_of(tenure_))) writing_.cancel();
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
    std::vector<std::string> marks;
    PendingReply<void> reply;
    Instant deadline;
  };

  void follow(const std::optional<Tenure>& tenure) {
    const auto before = std::exchange(tenure_, tenure);
    if (term_of(before) == term_of(tenure)) return;
    if (next_publish_) take(next_publish_).reply(std::nullopt);
    may_hold_removal_ = true;
    has_replaced_all_ = false;
    // The other instance waits at least half a tenure longer than we do.
    if (before)
      self_->delayed_anon_send(Handle(self_), std::min<Duration>(grace, before->length / 4), GraceOver{});
  }

  /// The first publish replaces whatever a predecessor left. A later stranger lives, and keeps its own.
  [[nodiscard]] publish::OurAds to_publish(const config::Config& config) const {
    auto ours = publish::our_requests(config, config.factory(collector_));
    ours.writer = Writer::of(config, run_);
    if (has_replaced_all_) ours.replaceable = {ours.writer->home()};
    if (has_replaced_all_ && config.ha) ours.replaceable.push_back(config.ha->peer() + '/');
    return ours;
  }

  [[nodiscard]] publish::OurAds to_revoke(const config::Config& config) const {
    const auto& factory = config.factory(collector_);
    return leads() ? publish::our_requests(config, factory) : publish::requests_not_of_peer(config, factory);
  }

  [[nodiscard]] bool leads() const { return tenure_ && tenure_->holds_at(context_.now()); }

  [[nodiscard]] condor::Session session(const config::Config& config) const {
    return {context_, config.factory(collector_).token_dir, config.safety.query_timeout,
            config.tool_settings};
  }

  /// Starts the next write, unless one is under way: a withdrawal first, the rest as they came.
  void keep_writing() {
    while (!writing_.busy()) {
      publishing_in_.reset();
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
    const auto& [config, decisions, factory_ads, mode, commands, is_rehearsal] = pending.request;
    const auto& factory = config->factory(collector_);
    const auto now = context_.now();
    credentials::CredentialSet credential_set(*config, now.unix_time, commands, minted_);
    PublishResult result;
    const auto encode = [&](const publish::SentAds& sent) -> Task<std::vector<publish::AdText>> {
      publish::Destination to{
          factory, *factory_ads, sent, clock_, pending.revoked || !revocations_.empty(), is_rehearsal};
      auto requests = publish::encode_requests(*decisions, to, credential_set, now.instant);
      // Encoding takes a while, in which the gate may have closed or this actor may have been replaced.
      co_await yield(context_);
      if (!revocations_.empty() && !std::exchange(to.revoked, true))
        requests = publish::encode_requests(*decisions, to, credential_set, now.instant);
      result = {.skipped = std::move(requests.skipped),
                .warnings = std::move(requests.warnings),
                .ids = std::move(requests.ids),
                .credential_ids = fmt::format(
                    "{:016x}", stable_hash(fmt::format("{}", fmt::join(requests.current_ids, "\n"))))};
      co_return std::move(requests.ads);
    };

    SourceResult<> outcome;
    if (is_rehearsal) {
      auto ads = co_await encode(rehearsed_);
      rehearsed_.replace(ads, "", now.instant);
    } else if (mode == Mode::serve) {
      auto advertised = co_await advertise(*config, encode);
      if (advertised) result.other_writers = std::move(advertised->other_writers);
      outcome = advertised.transform([](const auto&) {});
    } else {
      co_await encode(sent_);
      if (mode == Mode::check) outcome = co_await publish::check_identity(session(*config), factory);
    }

    auto& warnings = result.warnings;
    std::ranges::move(credential_set.warnings(), std::back_inserter(warnings));
    result.expiries = credential_set.expiries();
    if (pending.revoked || is_rehearsal) {
      lease_watch_.forget();
    } else {
      std::ranges::move(lease_watch_.observe(*decisions, factory, now.instant), std::back_inserter(warnings));
    }
    pending.reply(outcome.transform([&] { return std::optional(std::move(result)); }));
    co_return {};
  }

  Task<SourceResult<publish::Advertised>> advertise(const config::Config& config, publish::AdEncoder encode) {
    const auto term = publishing_in_ = term_of(tenure_);
    const auto may_write = [this, term, has_peer = config.ha.has_value()] {
      return !has_peer || (leads() && term == term_of(tenure_));
    };
    may_hold_removal_ = true;
    auto advertised =
        co_await publish::advertise(session(config).writing_only_while(may_write), to_publish(config), sent_,
                                    publish::RefreshSchedule(config.interval), std::move(encode));
    // After a failure the collector may be another host, with another clock.
    clock_ = advertised ? advertised->clock : std::nullopt;
    has_replaced_all_ |= advertised && may_write();
    co_return advertised;
  }

  Task<Done> revoke(config::ConfigPtr config, std::list<PendingReply<void>> replies) {
    SourceResult<> outcome;
    lease_watch_.forget();
    if (std::exchange(may_hold_removal_, false))
      outcome = co_await publish::revoke_removals(session(*config), to_revoke(*config));
    may_hold_removal_ |= !outcome;
    for (auto& reply : replies) reply(outcome);
    co_return {};
  }

  Task<Done> withdraw(PendingWithdrawal pending) {
    const auto& config = *pending.config;
    const condor::Session session(context_, config.factory(collector_).token_dir,
                                  pending.deadline - context_.now().instant, config.tool_settings);
    sent_ = {};
    may_hold_removal_ = true;  // It may have cancelled a revocation.
    if (pending.marks.empty()) {
      pending.reply(co_await publish::revoke_removals(session, to_revoke(config)));
    } else {
      auto ours = publish::our_requests(config, config.factory(collector_));
      ours.replaceable = std::move(pending.marks);
      pending.reply(co_await publish::withdraw(session, std::move(ours)));
    }
    co_return {};
  }

  Handle::pointer self_;
  process::Context context_;
  std::string collector_;
  std::uint64_t run_;
  std::optional<publish::RemoteClock> clock_;
  publish::SentAds sent_;
  publish::SentAds rehearsed_;  // Spares a follower the encryption of what has not changed.
  credentials::TokenCache minted_;
  publish::LeaseWatch lease_watch_;
  bool may_hold_removal_ = true;  // A predecessor may have left one.
  bool has_replaced_all_ = false;
  std::optional<Tenure> tenure_;
  std::optional<Instant> publishing_in_;  // The term of the publish that is under way.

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
