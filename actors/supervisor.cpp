#include <algorithm>

#include "actors/leading.hpp"
#include "actors/planning.hpp"
#include "actors/reads.hpp"
#include "actors/spawn.hpp"
#include "actors/spent_files.hpp"
#include "actors/storage.hpp"
#include "actors/writes.hpp"
#include "base/log_format.hpp"
#include "publish/credentials/renewer.hpp"

namespace glidepath::actors {
namespace {

using cycle::Mode;
using Kind = SourceId::Kind;
using OnEnd = std::function<void(Result<cycle::Status>)>;

/// For how long the first cycle of a new leader waits for fresh answers.
constexpr Seconds patience_of_a_takeover{2};

process::Context renewal_context(SupervisorActor::pointer self, Environment& environment) {
  auto context = context_of(self, environment);
  return {environment.credential_launcher, std::move(context.now), std::move(context.post)};
}

/// Owns the cycle clock, every child and, through the controller, the gate. It touches no file, since a mount
/// that hangs would keep it from revoking.
///
/// A cycle is observe, plan, gate, publish. Planning starts when the sources have answered, or at
/// the next tick if one is slow; its previous answer then stands until its deadline.
class Supervisor {
 public:
  using Handle = SupervisorActor;

  Supervisor(Handle::pointer self, Environment* environment, cycle::Setup setup, Mode mode,
             std::shared_ptr<OnEnd> on_end)
      : shared_{self,
                *environment,
                mode,
                {std::move(setup), mode, environment->seed},
                {self, *environment, std::bind_front(&Supervisor::on_loss, this)}},
        on_end_(std::move(on_end)),
        renewer_(renewal_context(self, *environment), environment->on_credential_thread,
                 [this] { children_.advance_soon(); }) {}

  Handle::behavior_type behavior() {
    shared_.self->set_down_handler([this](const caf::down_msg& down) { children_.on_exit(down); });
    tick();
    return {
        [this](const Reload& request) { reload(request.setup); },
        [this](const Stop&) { stop(); },
        [this](const GetStatus& request) {
          controller_.review_lead(shared_.now());
          request.reply(status());
        },
        [this](const ApplyCommand& request) { submit(request); },
        [this](const HandOver& request) {
          request.reply(stopping_ ? fail("the service is stopping") : controller_.hand_over(shared_.now()));
          advance();
        },
        [this](const ShareStage& news) { controller_.share_stage(news.share); },
        [this](const Tick& due) {
          if (due.timer != timer_) return;
          hurries_from_.reset();
          tick();
        },
        [this](const Advance&) {
          children_.advanced();
          advance();
        },
        [this](const Restart& due) {
          restart(due.source);
          reads_.enqueue_if_due(due.source);
        },
        [this](const RetryWrite& due) { writes_.retry(due.collector); },
        [this](StateLoaded& loaded) {
          storage_.on_loaded(std::move(loaded.state));
          controller_.state_is_loaded() ? plan_again() : advance();
        },
        [this](const StateWritten& written) {
          storage_.on_written(written.outcome) ? plan_again() : advance();
        },
        [this](const StoreDeadline& deadline) {
          storage_.on_deadline(deadline.job);
          advance();
        },
        [this](const SpentFilesRead& read) {
          spent_files_.on_read(read);
          advance();
        },
        [](const Resume& resume) { (*resume.function)(); },
    };
  }

 private:
  [[nodiscard]] cycle::Status status() const {
    auto status = controller_.status(shared_.now());
    status.traffic = children_.traffic();
    status.timing = shared_.timing;
    status.dropped_log_lines = log::dropped_lines();
    status.commands = renewer_.results();
    return status;
  }

  // ---- The cycle

  void tick() {
    if (stopping_) return;
    if (plan_due_ && !planning_.busy()) plan();

    controller_.begin_cycle(shared_.now());
    cycle_began_ = shared_.now().instant;
    reads_.begin_cycle();
    storage_.load();
    spent_files_.read();
    renewer_.start_due(shared_.config(), shared_.serves());
    plan_due_ = true;
    if (shared_.serves()) shared_.after(shared_.config().interval, Tick{{}, ++timer_});
    advance();
  }

  /// Does whatever the latest change calls for, the most urgent first.
  void advance() {
    if (stopping_) {
      if (children_.all_answered()) finish();
      return;
    }
    if (leading_.follow_elections()) return take_over();
    if (controller_.must_revoke()) writes_.revoke_all();
    leading_.beat_where_due();
    if (controller_.lead_has_moved()) {
      planning_.cancel();
      plan_due_ = true;
    }
    writes_.meet_new_factories();
    storage_.write();
    if (!writes_.publishing()) finish_cycle();
    if (sources_revision_ != controller_.sources_revision()) match_children_to_sources();
    if (!storage_.awaited()) reads_.start_due();  // The state says which schedds are known.

    // The service goes without a token until a later cycle, but `plan` and `check` have only this one.
    const bool waiting = storage_.awaited() || (reads_.awaited() && !hurries()) || spent_files_.awaited() ||
                         (!shared_.serves() && renewer_.busy());
    if (plan_due_ && !planning_.busy() && !waiting) plan();
    if (!shared_.serves() && !plan_due_ && !planning_.busy() && children_.all_answered()) finish();
  }

  void take_over() {
    hurries_from_ = shared_.now().instant + patience_of_a_takeover;
    shared_.after(patience_of_a_takeover, Advance{});
    planning_.cancel();
    plan_due_ = false;
    tick();
  }

  /// A source's last answer can stand in for a slow one, if it has given any. A Factory's cannot.
  [[nodiscard]] bool hurries() const {
    return hurries_from_ && shared_.now().instant >= *hurries_from_ &&
           controller_.followed().size() < shared_.config().factories.size() &&
           std::ranges::none_of(
               controller_.sources(),
               [](const auto& each) {
                 return each.first.traits().is_read &&
                        std::holds_alternative<std::monostate>(each.second.latest);
               });
  }

  void plan() {
    if (storage_.awaited()) return;  // It holds the operators' orders.
    plan_due_ = false;
    shared_.timing.observe = shared_.now().instant - cycle_began_;
    planning_.start();
  }

  /// For when the orders have changed, since a plan that is under way follows the old ones.
  void plan_again() {
    plan_due_ |= planning_.cancel();
    advance();
  }

  void on_planned(const cycle::CycleInputPtr& input, const Planning::Plans& plans) {
    finish_cycle();
    const auto planned = shared_.now();
    const auto decided = controller_.decide(input, plans, planned);
    shared_.timing.plan = planned.instant - input->now.instant;
    shared_.timing.gate = shared_.now().instant - planned.instant;

    writes_.publish(input, decided, renewer_.results());
    writes_.publish_monitoring(input, controller_.decisions(), shared_.now().instant - cycle_began_);
    children_.advance_soon();
  }

  void finish_cycle() {
    if (const auto cycle = controller_.finish_cycle(shared_.now())) shared_.environment.on_cycle(cycle);
  }

  // ---- Children. `Writes` and `Leading` start their own when they need them.

  void match_children_to_sources() {
    sources_revision_ = controller_.sources_revision();
    const auto known = children_.sources();
    for (const auto& source : known) {
      if (!source.traits().always_has_actor || controller_.sources().contains(source)) continue;
      reads_.forget(source);
      children_.stop(source);
    }
    for (const auto& [source, status] : controller_.sources()) {
      if (source.traits().always_has_actor && !std::ranges::binary_search(known, source)) restart(source);
    }
    reads_.find_due();
  }

  void on_loss(const SourceId& source, const Failure& failure) {
    if (stopping_) return;
    log::error("the actor of {} is replaced: {}", source.label(), failure.detail);
    if (source.kind == Kind::publishing) return writes_.on_loss(source, failure);
    if (source.kind == Kind::heartbeat) return;  // Its beat has failed, and the next one starts another.
    controller_.record_failure(source, failure, shared_.now());
    restart_later(source);
  }

  void restart_later(const SourceId& source) {
    const auto status = controller_.sources().find(source);
    if (status != controller_.sources().end())
      shared_.after(controller_.backoff(status->second.failures_in_a_row), Restart{{}, source});
  }

  void restart(const SourceId& source) {
    if (stopping_ || !controller_.sources().contains(source)) return;
    children_.start(source);
    if (!children_.is_running(source)) restart_later(source);
  }

  // ---- Commands, reloads and the stop

  void submit(const ApplyCommand& request) {
    if (stopping_) return request.reply(fail("the service is stopping"));
    if (storage_.awaited()) return shared_.after(std::chrono::milliseconds{50}, request);
    controller_.submit(request.command, request.reply, shared_.now());
    plan_again();
  }

  void reload(const cycle::Setup& setup) {
    if (stopping_) return;
    finish_cycle();
    planning_.cancel();
    writes_.prepare_for(*setup.config);
    if (controller_.reconfigure(setup, shared_.now())) reads_.forget_all();
    plan_due_ = false;
    tick();
  }

  void stop() {
    if (std::exchange(stopping_, true)) return;
    planning_.cancel();
    reads_.forget_all();
    for (const auto& source : children_.sources()) {
      if (source.traits().always_has_actor) children_.stop(source);
    }
    shared_.has_peer() ? leading_.leave() : writes_.withdraw_all();
    advance();
  }

  void finish() {
    finish_cycle();
    if (auto on_end = std::exchange(*on_end_, nullptr)) on_end(status());
    shared_.self->quit();
  }

  Supervision shared_;
  cycle::Controller& controller_ = shared_.controller;
  Children& children_ = shared_.children;
  std::shared_ptr<OnEnd> on_end_;
  credentials::Renewer renewer_;
  Reads reads_{shared_};
  Planning planning_{shared_, std::bind_front(&Supervisor::on_planned, this)};
  Writes writes_{shared_};
  Leading leading_{shared_, writes_};
  Storage storage_{shared_};
  SpentFiles spent_files_{shared_};

  Count timer_ = 0;
  Count sources_revision_ = 0;  // That the children were last matched to.
  Instant cycle_began_;
  std::optional<Instant> hurries_from_;
  bool plan_due_ = false;
  bool stopping_ = false;
};

}  // namespace

SupervisorActor spawn_supervisor(caf::actor_system& system, Environment& environment, cycle::Setup setup,
                                 Mode mode, OnEnd on_end) {
  const auto shared = std::make_shared<OnEnd>(std::move(on_end));
  auto supervisor = spawn_class<Supervisor>(system, &environment, std::move(setup), mode, shared);
  supervisor->attach_functor([shared, &system](const caf::error& reason) {
    if (auto unreported = std::exchange(*shared, nullptr))
      unreported(fail("the supervisor crashed: {}", system.render(reason)));
  });
  return supervisor;
}

}  // namespace glidepath::actors
