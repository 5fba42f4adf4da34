#include <algorithm>

#include "actors/children.hpp"
#include "actors/spawn.hpp"
#include "credentials/renewer.hpp"
#include "util/log.hpp"

namespace glidepath::actors {
namespace {

using safety::Snapshot;
using safety::SourceId;
using service::Mode;
using Kind = SourceId::Kind;
using OnEnd = std::function<void(Result<service::Report>)>;

/// Owns the cycle clock, every child and, through the ledger, the gate.
///
/// A cycle is observe, plan, gate, publish. Planning starts when the sources have answered, or at
/// the next tick if one is slow; its previous answer then stands until its deadline.
class Supervisor {
 public:
  using Handle = SupervisorActor;

  Supervisor(Handle::pointer self, World* world, service::Setup setup, Mode mode,
             std::shared_ptr<OnEnd> on_end)
      : self_(self),
        world_(*world),
        mode_(mode),
        on_end_(std::move(on_end)),
        ledger_(std::move(setup), mode, world->store, world->seed),
        children_(self, *world),
        renewer_(context_of(self, *world), [this] { after_change(); }) {}

  Handle::behavior_type behavior() {
    self_->set_down_handler([this](const caf::down_msg& down) { on_down(down); });
    tick();
    return {
        [this](const Reload& request) { reload(request.setup); },
        [this](const Stop&) { stop(); },
        [this](const Status& request) { request.reply(report()); },
        [this](const Instruct& request) {
          request.reply(stopping_ ? fail("the service is stopping")
                                  : ledger_.obey(request.instruction, now()));
          if (std::exchange(planning_, nullptr)) plan_due_ = true;  // That plan followed the old orders.
          advance();
        },
        [](const Resume& resume) { (*resume.function)(); },
    };
  }

 private:
  struct Reading {
    Count id;
    bool awaited;  // By the current cycle.
  };

  struct Planning {
    service::ObservationPtr observation;
    std::vector<Answer<demand::GroupPlanPtr>> plans;
    std::size_t missing;
    std::size_t begun = 0;
  };

  [[nodiscard]] Now now() const { return {self_->clock().now(), world_.unix_time()}; }
  [[nodiscard]] const config::Config& config() const { return *ledger_.config(); }

  [[nodiscard]] SourceId pool() const { return service::pool_source(config()); }

  [[nodiscard]] service::Report report() const {
    auto report = ledger_.report(now());
    report.traffic = children_.traffic();
    report.timing = timing_;
    report.commands = renewer_.results();
    return report;
  }

  /// Asks a child, and follows up whatever its answer changes.
  template <class Child, class T, class Request, class OnAnswer>
  void ask(const SourceId& source, Request request, Duration timeout, OnAnswer on_answer) {
    children_.ask<Child, T>(source, std::move(request), timeout, [this, on_answer](Answer<T> answer) {
      on_answer(std::move(answer));
      after_change();
    });
  }

  // A child that is down fails at once, from within `advance`, so this must not recurse.
  void after_change() {
    if (std::exchange(advance_queued_, true)) return;
    caf::anon_send(Handle(self_), resume_with([this] {
                     advance_queued_ = false;
                     advance();
                   }));
  }

  /// Does whatever the latest change calls for.
  void advance() {
    if (stopping_) {
      if (children_.all_answered()) finish();
      return;
    }
    match_children_to_sources();
    if (ledger_.must_revoke()) {
      for (const auto& factory : config().factories) revoke(factory.collector);
    }
    start_reads();
    const bool waiting = std::ranges::any_of(readings_, [](const auto& each) { return each.second.awaited; });
    // The service goes without a token until a later cycle, but `plan` and `check` have only this one.
    const bool awaiting_token = mode_ != Mode::serve && renewer_.busy();
    if (plan_due_ && !planning_ && !waiting && !awaiting_token) plan();
    if (mode_ != Mode::serve && !plan_due_ && !planning_ && children_.all_answered()) finish();
  }

  void tick() {
    if (stopping_) return;
    for (auto& each : readings_) each.second.awaited = false;
    if (plan_due_ && !planning_) plan();

    ledger_.begin_cycle(now());
    renewer_.tend(config(), mode_ == Mode::serve);
    cycle_began_ = now().instant;
    asked_this_cycle_.clear();
    plan_due_ = true;
    if (mode_ == Mode::serve) {
      after(self_, config().interval, [this, timer = ++timer_] {
        if (timer == timer_) tick();
      });
    }
    advance();
  }

  // ---- Children

  void match_children_to_sources() {
    const auto known = children_.sources();
    for (const auto& source : known) {
      if (ledger_.sources().contains(source)) continue;
      children_.dismiss(source);
      readings_.erase(source);
      timing_.answers.erase(source);
    }
    for (const auto& [source, standing] : ledger_.sources()) {
      if (!std::ranges::binary_search(known, source)) start_child(source);
    }
  }

  void start_child(const SourceId& source) {
    children_.start(source);
    if (source.kind == Kind::factory) revoke(source.name);
  }

  void on_down(const caf::down_msg& down) {
    const auto source = children_.bury(down.source);
    if (!source || stopping_ || !ledger_.sources().contains(*source)) return;
    const auto reason = self_->system().render(down.reason);
    const auto delay = ledger_.backoff(ledger_.sources().at(*source).failures_in_a_row);
    log::error("the actor of {} crashed, and restarts in {}: {}", source->label(), format_duration(delay),
               reason);
    ledger_.record(*source, now().instant, Children::crash("its actor ended: " + reason), now());
    after(self_, delay, [this, source = *source] {
      if (!stopping_ && ledger_.sources().contains(source)) start_child(source);
    });
    advance();
  }

  // ---- Observe

  void start_reads() {
    std::vector<SourceId> due;
    for (const auto& [source, standing] : ledger_.sources()) {
      const bool readable = source.kind == Kind::pool || source.kind == Kind::factory ||
                            (source.kind == Kind::schedd && ledger_.address_of(source.name) != nullptr);
      // At the last tick before its backoff ends, so that waiting for a tick cannot stretch it.
      if (readable && children_.is_running(source) && standing.retry_at < cycle_began_ + config().interval &&
          !readings_.contains(source) && !asked_this_cycle_.contains(source)) {
        due.push_back(source);
      }
    }
    for (const auto& source : due) read(source);
  }

  void read(const SourceId& source) {
    const auto* failure = ledger_.sources().at(source).failure();
    const bool was_frozen = failure != nullptr && failure->kind == Failure::Kind::timeout;
    const auto id = ++last_reading_;
    readings_[source] = {.id = id, .awaited = !was_frozen};
    asked_this_cycle_.insert(source);

    const auto on_answer = [this, source, id, asked = now().instant](Answer<Snapshot> answer) {
      const auto reading = readings_.find(source);
      if (reading == readings_.end() || reading->second.id != id) return;  // Voided by a reload.
      readings_.erase(reading);
      timing_.answers[source] = now().instant - asked;
      ledger_.record(source, asked, std::move(answer), now());
    };
    const auto* address = source.kind == Kind::schedd ? ledger_.address_of(source.name) : nullptr;
    // Every source takes a Read, and a schedd takes nothing else.
    ask<ScheddActor, Snapshot>(source,
                               Read{{}, ledger_.config(), address != nullptr ? *address : ScheddAddress{}},
                               config().safety.query_timeout, on_answer);
  }

  // ---- Plan

  void plan() {
    plan_due_ = false;
    timing_.observe = now().instant - cycle_began_;
    const auto& groups = config().groups;
    const auto planning = planning_ = std::make_shared<Planning>(
        ledger_.observe(now()), decltype(Planning::plans)(groups.size()), groups.size());
    if (groups.empty()) publish(*planning);
    for (std::size_t lane = 0; lane < world_.planning_lanes; ++lane) plan_next_group(planning);
  }

  void plan_next_group(const std::shared_ptr<Planning>& planning) {
    if (planning != planning_ || planning->begun == planning->plans.size()) return;
    const auto i = planning->begun++;
    const SourceId source{Kind::group, config().groups[i].name};
    // No plan is of use once the lease that it could give has run out.
    const auto time_left = planning->observation->now.instant + config().safety.lease - now().instant;
    ask<GroupActor, demand::GroupPlanPtr>(
        source, Plan{{}, planning->observation, ledger_.memory_of(source.name)}, std::max(time_left, {}),
        [=, this](Answer<demand::GroupPlanPtr> plan) {
          if (planning != planning_) return;
          if (!plan) ledger_.record(source, {}, std::unexpected(plan.error()), now());
          planning->plans[i] = std::move(plan);
          if (--planning->missing == 0) publish(*planning);
          plan_next_group(planning);
        });
  }

  // ---- Gate and publish

  void publish(const Planning& done) {
    const auto planned = now();
    const auto cycle = ledger_.decide(done.observation, done.plans, planned);
    const auto decisions = cycle->asleep ? nullptr : cycle->decisions;
    world_.on_cycle(cycle);
    timing_.plan = planned.instant - done.observation->now.instant;
    timing_.gate = now().instant - planned.instant;
    planning_.reset();
    const bool revoking = ledger_.must_revoke();

    for (const auto& factory : config().factories) {
      const auto offers = done.observation->sight.factories.find(factory.collector);
      const bool answers = offers != done.observation->sight.factories.end();
      // A collector that failed may have missed its revocation, so that is tried until it is proven.
      if (revoking || !answers) revoke(factory.collector);
      if (answers)
        publish_to(factory.collector,
                   Publish{{}, ledger_.config(), decisions, offers->second, mode_, renewer_.results()});
    }
    if (!announcing_ && config().monitoring_ads)
      announce(decisions, done.observation, config().safety.query_timeout);
  }

  /// A write may have to wait for the one under way, and for a revocation.
  [[nodiscard]] Duration time_to_write() const { return 3 * config().safety.query_timeout; }

  void publish_to(const std::string& collector, Publish request) {
    using Receipt = std::optional<service::Receipt>;
    const auto asked = now().instant;
    ask<FactoryActor, Receipt>(
        {Kind::factory, collector}, std::move(request), time_to_write(), [=, this](Answer<Receipt> answer) {
          if (stopping_ || (answer && !*answer)) return;
          timing_.publish = timing_.answers[{Kind::publishing, collector}] = now().instant - asked;
          if (answer) ledger_.record_receipt(collector, **answer);
          ledger_.record({Kind::publishing, collector}, now().instant,
                         answer.transform([](const Receipt&) { return Snapshot{}; }), now());
        });
  }

  void revoke(const std::string& collector) {
    if (mode_ != Mode::serve) return;
    ask<FactoryActor, void>({Kind::factory, collector}, Revoke{{}, ledger_.config()}, time_to_write(),
                            [=, this](Answer<> answer) {
                              if (!answer && !stopping_)
                                ledger_.record({Kind::publishing, collector}, {},
                                               std::unexpected(answer.error()), now());
                            });
  }

  void announce(wire::DecisionsPtr decisions, service::ObservationPtr observation, Duration timeout) {
    if (mode_ != Mode::serve) return;
    announcing_ = true;
    const auto took = observation ? now().instant - cycle_began_ : Duration{};
    ask<PoolActor, void>(
        pool(), Announce{{}, ledger_.config(), std::move(decisions), std::move(observation), took, timeout},
        timeout, [this](Answer<> answer) {
          announcing_ = false;
          ledger_.record_announcement(answer);
        });
  }

  // ---- Reload and stop

  void withdraw(const std::string& collector) {
    const SourceId source{Kind::factory, collector};
    children_.start(source);
    ask<FactoryActor, void>(
        source, Withdraw{{}, ledger_.config()}, time_to_withdraw, [source](Answer<> answer) {
          if (answer) return log::info("withdrew our requests from {}", source.label());
          log::warning("could not withdraw our requests from {}, where they will expire: {}", source.label(),
                       answer.error().detail);
        });
    children_.release(source);
    readings_.erase(source);
  }

  void reload(const service::Setup& setup) {
    if (stopping_) return;
    // While the old configuration can still say how to reach each, and which ads are ours.
    for (const auto& factory : config().factories) {
      if (!std::ranges::contains(setup.config->factories, factory.collector, &config::Factory::collector)) {
        withdraw(factory.collector);
      } else if (!config::see_alike(config(), *setup.config)) {
        revoke(factory.collector);
      }
    }
    if (config().monitoring_ads && !setup.config->monitoring_ads)
      announce(nullptr, nullptr, config().safety.query_timeout);
    if (ledger_.reconfigure(setup, now())) readings_.clear();
    planning_.reset();
    plan_due_ = false;
    tick();
  }

  void stop() {
    if (std::exchange(stopping_, true)) return;
    planning_.reset();
    readings_.clear();
    if (mode_ == Mode::serve) {
      for (const auto& factory : config().factories) withdraw(factory.collector);
    }
    for (const auto& source : children_.sources()) children_.dismiss(source);
    if (config().monitoring_ads) {
      children_.start(pool());  // A fresh one, with no read to wait for.
      announce(nullptr, nullptr, time_to_withdraw);
    }
    advance();
  }

  void finish() {
    if (auto on_end = std::exchange(*on_end_, nullptr)) on_end(report());
    self_->quit();
  }

  Handle::pointer self_;
  World& world_;
  Mode mode_;
  std::shared_ptr<OnEnd> on_end_;
  service::Ledger ledger_;
  Children children_;
  credentials::Renewer renewer_;

  Count timer_ = 0;  // A tick from an earlier timer is passed over.
  Instant cycle_began_;
  service::Timing timing_;
  std::set<SourceId> asked_this_cycle_;
  std::map<SourceId, Reading> readings_;
  Count last_reading_ = 0;
  bool plan_due_ = false;
  std::shared_ptr<Planning> planning_;
  bool announcing_ = false;
  bool advance_queued_ = false;
  bool stopping_ = false;
};

}  // namespace

SupervisorActor spawn_supervisor(caf::actor_system& system, World& world, service::Setup setup, Mode mode,
                                 OnEnd on_end) {
  const auto shared = std::make_shared<OnEnd>(std::move(on_end));
  auto supervisor = spawn_class<Supervisor>(system, &world, std::move(setup), mode, shared);
  supervisor->attach_functor([shared, &system](const caf::error& reason) {
    if (auto unreported = std::exchange(*shared, nullptr))
      unreported(fail("the supervisor crashed: {}", system.render(reason)));
  });
  return supervisor;
}

}  // namespace glidepath::actors
