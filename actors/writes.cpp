#include "actors/writes.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace glidepath::actors {
namespace {

using Kind = SourceId::Kind;
using std::chrono::milliseconds;

constexpr milliseconds time_to_stop{3500};

/// Of that time. The other instance then takes over at once, and revokes what we could not.
constexpr milliseconds time_for_last_beat{1200};

SourceId publisher_of(const std::string& collector) { return {Kind::publishing, collector}; }

/// A write may have to wait for the one under way, and for a revocation.
Duration time_to_write(const config::Config& config) { return 3 * config.safety.query_timeout; }

bool has_factory(const config::Config& config, const std::string& collector) {
  return std::ranges::contains(config.factories, collector, &config::Factory::collector);
}

}  // namespace

template <class T, class Request>
void Writes::ask(const std::string& collector, Request request, Duration timeout,
                 std::function<void(SourceResult<T>)> on_answer) {
  auto& children = supervision_.children;
  const auto publisher = publisher_of(collector);
  const bool is_new = !children.is_running(publisher);
  children.start(publisher);
  if (is_new && tenures_.contains(collector)) set_tenure(collector, tenures_.at(collector));
  children.ask<PublisherActor, T>(publisher, std::move(request), timeout, std::move(on_answer));
}

void Writes::set_tenure(const std::string& collector, const std::optional<Tenure>& tenure) {
  tenures_.erase(collector);
  if (tenure) tenures_.emplace(collector, *tenure);
  if (!supervision_.children.is_running(publisher_of(collector))) return;
  supervision_.children.ask<PublisherActor, void>(publisher_of(collector), Lead{{}, tenure},
                                                  time_to_write(supervision_.config()), [](const auto&) {});
}

std::optional<Tenure> Writes::tenure_at(const std::string& collector) const {
  return tenures_.contains(collector) ? std::optional(tenures_.at(collector)) : std::nullopt;
}

// ---- Publishing

void Writes::publish(const cycle::CycleInputPtr& input, const DecisionsPtr& decisions,
                     const CommandResults& commands) {
  unanswered_ = std::make_shared<Count>();
  const bool revoking = supervision_.controller.must_revoke();
  auto followed = supervision_.controller.followed();
  followed.insert(input->followed.begin(), input->followed.end());
  for (const auto& factory : supervision_.config().factories) {
    const auto ads = input->snapshot.factories.find(factory.collector);
    const bool answers = ads != input->snapshot.factories.end();
    // A Factory that is ignored fails without closing the gate, and must not keep a removal for that.
    if (revoking || !answers) revoke(factory.collector);
    if (answers)
      publish_to(factory.collector, Publish{{},
                                            input->setup.config,
                                            decisions,
                                            ads->second,
                                            supervision_.mode,
                                            commands,
                                            followed.contains(factory.collector)});
  }
}

void Writes::publish_to(const std::string& collector, Publish request) {
  using Published = std::optional<PublishResult>;
  ++*unanswered_;
  ask<Published>(
      collector, std::move(request), time_to_write(supervision_.config()),
      [this, collector, unanswered = unanswered_, reloads = reloads_, term = term_of(tenure_at(collector)),
       asked = supervision_.now().instant](SourceResult<Published> answer) {
        --*unanswered;
        if (stop_by_ || reloads != reloads_ || term != term_of(tenure_at(collector)) || (answer && !*answer))
          return;
        const auto now = supervision_.now();
        supervision_.timing.publish = supervision_.timing.answers[publisher_of(collector)] =
            now.instant - asked;
        if (answer) supervision_.controller.record_publish_result(collector, **answer, asked, now.instant);
        supervision_.controller.record(
            publisher_of(collector), now.instant,
            answer.transform([](const Published&) { return safety::SourceReply{}; }), now);
      });
}

void Writes::publish_monitoring(const cycle::CycleInputPtr& input, const DecisionsPtr& decisions,
                                Duration cycle_time) {
  const auto& config = supervision_.controller.config();
  if (!publishing_monitoring_ && !input->follows)
    send_monitoring({{}, config, decisions, input, cycle_time, config->safety.query_timeout});
}

void Writes::send_monitoring(PublishMonitoring request) {
  if (!supervision_.serves() || !supervision_.config().monitoring_ads) return;
  publishing_monitoring_ = true;
  const auto timeout = request.timeout;
  supervision_.children.ask<PoolActor, void>(cycle::pool_source(supervision_.config()), std::move(request),
                                             timeout, [this](const SourceResult<>& answer) {
                                               publishing_monitoring_ = false;
                                               supervision_.controller.record_monitoring_result(answer);
                                             });
}

// ---- Revoking

void Writes::revoke_all() {
  for (const auto& factory : supervision_.config().factories) revoke(factory.collector);
}

void Writes::meet_new_factories() {
  for (const auto& factory : supervision_.config().factories) {
    if (met_.insert(factory.collector).second) revoke(factory.collector);
  }
}

void Writes::revoke(const std::string& collector, std::function<void()> then) {
  if (!supervision_.serves()) return;
  ask<void>(collector, Revoke{{}, supervision_.controller.config()}, time_to_write(supervision_.config()),
            [this, collector, then = std::move(then)](const SourceResult<>& answer) {
              if (stop_by_ || !has_factory(supervision_.config(), collector)) return;
              then();
              if (answer) {
                retries_.erase(collector);
                return;
              }
              supervision_.controller.record_failure(publisher_of(collector), answer.error(),
                                                     supervision_.now());
              retry_later(collector);
            });
  // The publisher may get stuck at any point of the write, so it is asked and probed again until it answers.
  supervision_.children.probe(publisher_of(collector));
  retry_later(collector);
}

void Writes::on_loss(const SourceId& publisher, const Failure& failure) {
  if (stop_by_) return;
  supervision_.controller.record_failure(publisher, failure, supervision_.now());
  if (failure.kind == Failure::Kind::timeout)
    retries_.erase(publisher.name);  // Its successor needs no backoff.
  retry_later(publisher.name);
}

void Writes::retry_later(const std::string& collector) {
  auto& retry = retries_[collector];
  if (std::exchange(retry.scheduled, true)) return;
  const Seconds delay{1 << std::min(retry.failures_in_a_row++, 12)};
  supervision_.after(std::min(delay, supervision_.config().interval), RetryWrite{{}, collector});
}

void Writes::retry(const std::string& collector) {
  const auto retry = retries_.find(collector);
  if (stop_by_ || retry == retries_.end() || !std::exchange(retry->second.scheduled, false)) return;
  if (leaving_.contains(collector)) return try_to_withdraw(collector);
  if (has_factory(supervision_.config(), collector)) revoke(collector);
}

// ---- Withdrawing

void Writes::prepare_for(const config::Config& next) {
  const auto& current = supervision_.controller.config();
  const bool changed = !config::same_queries(*current, next);
  if (changed) ++reloads_;
  for (const auto& factory : current->factories) {
    if (has_factory(next, factory.collector)) {
      if (changed) revoke(factory.collector);
      continue;
    }
    met_.erase(factory.collector);
    withdraw(factory.collector, {supervision_.controller.writer().home()});
  }
  for (const auto& factory : next.factories) {
    leaving_.erase(factory.collector);
    supervision_.controller.withdrawing().erase(factory.collector);
  }
  if (!next.monitoring_ads && (!current->ha || !tenures_.empty()))
    send_monitoring({{}, current, nullptr, nullptr, {}, current->safety.query_timeout});
}

void Writes::withdraw_all() {
  const auto& controller = supervision_.controller;
  const auto& factories = supervision_.config().factories;
  const auto is_shared = [&](const config::Factory& each) {
    return controller.has_second_writer_at(each.collector);
  };
  begin_stop(std::ranges::none_of(factories, is_shared));
  if (!supervision_.serves()) return;
  for (const auto& factory : factories)
    withdraw(factory.collector,
             is_shared(factory) ? std::vector<std::string>{} : std::vector{controller.writer().home()});
}

void Writes::begin_stop(bool withdraws_monitoring_ads) {
  stop_by_ = supervision_.now().instant + time_to_stop;
  if (!supervision_.serves()) return;
  for (const auto& each : std::map(leaving_)) try_to_withdraw(each.first);
  const auto& config = supervision_.controller.config();
  if (!config->monitoring_ads || !withdraws_monitoring_ads) return;
  supervision_.children.start(cycle::pool_source(*config));
  send_monitoring({{}, config, nullptr, nullptr, {}, time_to_stop});
}

Duration Writes::time_left_to_stop() const {
  return std::max(stop_by_.value() - supervision_.now().instant, Duration::zero());
}

void Writes::withdraw(const std::string& collector, std::vector<std::string> marks,
                      std::function<void()> then) {
  leaving_[collector] = {supervision_.controller.config(), std::move(marks), std::move(then)};
  try_to_withdraw(collector);
}

void Writes::try_to_withdraw(const std::string& collector) {
  const auto& [config, marks, then] = leaving_.at(collector);
  const auto kept_back = marks.empty() && supervision_.has_peer() ? time_for_last_beat : milliseconds{0};
  const auto timeout =
      stop_by_ ? std::max(time_left_to_stop() - kept_back, Duration::zero()) : config->safety.query_timeout;
  supervision_.controller.withdrawing().try_emplace(collector);
  ask<void>(collector, Withdraw{{}, config, marks, timeout}, timeout,
            [this, collector, for_a_stop = stop_by_.has_value()](const SourceResult<>& answer) {
              // A stop makes its own attempt, and a reload may have brought the Factory back.
              if (for_a_stop == stop_by_.has_value() && leaving_.contains(collector))
                on_withdrawn(collector, answer);
            });
  supervision_.children.probe(publisher_of(collector), stop_by_ ? Seconds{1} : Seconds{10});
}

void Writes::on_withdrawn(const std::string& collector, const SourceResult<>& answer) {
  const auto publisher = publisher_of(collector);
  auto& withdrawing = supervision_.controller.withdrawing();
  const auto leaving = leaving_.at(collector);
  if (answer) {
    if (!leaving.marks.empty()) log::info("withdrew our requests from {}", publisher.label());
    leaving_.erase(collector);
    withdrawing.erase(collector);
    retries_.erase(collector);
    supervision_.timing.answers.erase(publisher);
    supervision_.children.stop(publisher);
    return leaving.then();
  }
  withdrawing[collector] = answer.error();
  if (!stop_by_) return retry_later(collector);

  // A publisher that was lost has a successor, if that can still be of use.
  auto& children = supervision_.children;
  const bool try_again = !children.is_running(publisher) && time_left_to_stop() > Seconds{1};
  if (try_again) children.start(publisher);
  if (try_again && children.is_running(publisher)) return try_to_withdraw(collector);
  log::warning("could not withdraw our {} from {}, where they will expire: {}",
               leaving.marks.empty() ? "removals" : "requests", publisher.label(), answer.error().detail);
  leaving.then();
}

}  // namespace glidepath::actors
