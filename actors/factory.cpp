#include <list>

#include "actors/plumbing.hpp"
#include "actors/spawn.hpp"
#include "condor/reads.hpp"
#include "wire/publish.hpp"

namespace glidepath::actors {
namespace {

using service::Mode;
using service::Receipt;

/// How long a write that is under way may delay a withdrawal.
constexpr std::chrono::milliseconds grace{1000};

template <class T>
T take(std::optional<T>& slot) {
  T value = std::move(*slot);
  slot.reset();
  return value;
}

/// Stands for one Factory collector.
///
/// Reads run beside writes, but writes run strictly one at a time. That is what keeps a publish
/// that is on its way from overwriting a revocation or a withdrawal (rule R2).
class FactoryCollector {
 public:
  using Handle = FactoryActor;

  FactoryCollector(Handle::pointer self, World* world, std::string collector)
      : self_(self), context_(context_of(self, *world)), collector_(std::move(collector)) {}

  Handle::behavior_type behavior() {
    return {
        [this](const Read& read) {
          return reading_.answer<safety::Snapshot>(
              self_,
              condor::read_offers(session(*read.config), read.config, read.config->factory(collector_)));
        },
        [this](const Publish& request) {
          if (next_publish_) next_publish_->reply(std::nullopt);
          auto later = next_publish_.emplace(request, Reply<std::optional<Receipt>>(self_)).reply.later();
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
          auto later =
              withdrawal_
                  .emplace(request.config, Reply<void>(self_), context_.now().instant + time_to_withdraw)
                  .reply.later();
          reading_.cancel();
          after(self_, grace, [this] {
            if (withdrawal_) writing_.cancel();
          });
          keep_writing();
          return later;
        },
        [this](const Resume& resume) {
          (*resume.function)();
          reading_.collect();
          writing_.collect();
          keep_writing();
        },
    };
  }

 private:
  struct PendingPublish {
    Publish request;
    Reply<std::optional<Receipt>> reply;
    bool revoked = false;
  };

  struct PendingWithdrawal {
    config::ConfigPtr config;
    Reply<void> reply;
    Instant deadline;
  };

  [[nodiscard]] wire::Account account(const config::Config& config) const {
    return {config, config.factory(collector_)};
  }

  [[nodiscard]] condor::Session session(const config::Config& config) const {
    return {context_, config.factory(collector_).token_dir, config.safety.query_timeout};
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
    const auto& [config, decisions, offers, mode, commands] = pending.request;
    const auto now = context_.now();
    credentials::Wallet wallet(*config, now.unix_time, commands, minted_);
    wire::Requests requests;
    if (decisions) {
      requests = wire::encode_requests(
          *decisions, {config->factory(collector_), *offers, clock_, pending.revoked}, wallet, now.instant);
    }
    const Receipt receipt{std::move(requests.omissions), wallet.warnings(), wallet.expiries()};

    Answer<> outcome;
    if (mode == Mode::check) {
      outcome = co_await wire::check_identity(session(*config), account(*config));
    } else if (mode == Mode::serve) {
      may_hold_removal_ = true;
      const auto clock = co_await wire::publish(session(*config), account(*config), std::move(requests.ads));
      // After a failure the collector may be another host, with another clock.
      clock_ = clock.value_or(std::nullopt);
      outcome = clock.transform([](const auto&) {});
    }
    pending.reply(outcome.transform([&] { return std::optional(receipt); }));
    co_return {};
  }

  Task<Done> revoke(config::ConfigPtr config, std::list<Reply<void>> replies) {
    Answer<> outcome;
    if (may_hold_removal_) outcome = co_await wire::revoke_removals(session(*config), account(*config));
    may_hold_removal_ = !outcome;
    for (auto& reply : replies) reply(outcome);
    co_return {};
  }

  Task<Done> withdraw(PendingWithdrawal pending) {
    next_publish_.reset();
    revocations_.clear();
    const auto ours = account(*pending.config);
    const condor::Session session(context_, ours.token_dir, pending.deadline - context_.now().instant);
    const std::vector<wire::Advert> nothing;
    const auto outcome = co_await wire::publish(session, ours, nothing);
    pending.reply(outcome.transform([](const auto&) {}));
    self_->quit();
    co_return {};
  }

  Handle::pointer self_;
  condor::Context context_;
  std::string collector_;
  std::optional<wire::RemoteClock> clock_;
  credentials::TokenCache minted_;
  bool may_hold_removal_ = true;  // A predecessor may have left one.

  std::optional<PendingPublish> next_publish_;
  std::list<Reply<void>> revocations_;
  config::ConfigPtr revoke_as_;
  std::optional<PendingWithdrawal> withdrawal_;
  Errand reading_;
  Errand writing_;
};

}  // namespace

FactoryActor spawn_factory(caf::actor_system& system, World& world, std::string collector) {
  return spawn_class<FactoryCollector>(system, &world, std::move(collector));
}

}  // namespace glidepath::actors
