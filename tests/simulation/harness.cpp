#include "simulation/harness.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <caf/send.hpp>

#include "actors/spawn.hpp"

namespace glidepath::simulation {

struct Harness::System {
  struct Settings : caf::actor_system_config {
    Settings() { set("scheduler.policy", caf::atom("testing")); }
  };

  Settings settings;
  caf::actor_system actors{settings};
  caf::scheduler::test_coordinator& scheduler =
      dynamic_cast<caf::scheduler::test_coordinator&>(actors.scheduler());
  actors::SupervisorActor supervisor;

  int until_one_sticks = 0;
  caf::resumable* stuck = nullptr;
  bool is_frozen = false;
  bool is_at_work = false;
};

Harness::Harness(Timeline& timeline, actors::Environment& world)
    : timeline_(timeline), world_(world), system_(std::make_unique<System>()) {
  system_->scheduler.clock().current_time += std::chrono::hours{24};
  run();
}

// An actor that has work is in the scheduler's queue once, so taking it out holds it up.
void Harness::run() {
  auto& scheduler = system_->scheduler;
  system_->is_at_work = true;
  while (!system_->is_frozen && scheduler.has_job()) {
    auto* const next = scheduler.jobs.front();
    const bool may_stick =
        system_->until_one_sticks > 0 && dynamic_cast<caf::abstract_actor*>(next) !=
                                             caf::actor_cast<caf::abstract_actor*>(system_->supervisor);
    if (may_stick && --system_->until_one_sticks == 0) {
      system_->stuck = next;
      scheduler.jobs.pop_front();
    } else {
      scheduler.try_run_once();
      after_each_message();
    }
  }
  system_->is_at_work = false;
}

void Harness::tell(auto message) {
  caf::anon_send(system_->supervisor, std::move(message));
  run();
}

Harness::~Harness() { kill(); }

void Harness::start(cycle::Setup setup) {
  ending_.reset();
  system_->supervisor =
      actors::spawn_supervisor(system_->actors, world_, std::move(setup), cycle::Mode::serve,
                               [this](Result<cycle::Status> last) { ending_ = std::move(last); });
  run();
}

void Harness::reload(cycle::Setup setup) { tell(actors::Reload{{}, std::move(setup)}); }

void Harness::stop() { tell(actors::Stop{}); }

void Harness::kill() {
  system_->is_frozen = false;
  caf::anon_send_exit(system_->supervisor, caf::exit_reason::kill);
  run();
  unstick();
}

void Harness::stick_an_actor(int nth) {
  if (system_->stuck == nullptr) system_->until_one_sticks = nth;
}

void Harness::unstick() {
  system_->until_one_sticks = 0;
  if (auto* const stuck = std::exchange(system_->stuck, nullptr)) system_->scheduler.jobs.push_back(stuck);
  run();
}

void Harness::freeze() { system_->is_frozen = true; }

void Harness::thaw(Duration missed) {
  system_->is_frozen = false;
  system_->scheduler.clock().advance_time(missed);
}

bool Harness::is_at_work() const { return system_->is_at_work; }

void Harness::hand_over(std::function<void(Result<std::string>)> reply) {
  tell(actors::HandOver{{}, std::move(reply)});
}

void Harness::apply(const cycle::OperatorCommand& command, std::function<void(Result<std::string>)> reply) {
  tell(actors::ApplyCommand{{}, command, std::move(reply)});
}

cycle::Status Harness::report() {
  std::optional<cycle::Status> answer;
  tell(actors::GetStatus{{}, [&](cycle::Status report) { answer = std::move(report); }});
  return answer.value();
}

Duration Harness::next_timer() const {
  auto& clock = system_->scheduler.clock();
  if (system_->is_frozen) return Duration::max();
  if (system_->scheduler.has_job()) return timeline_.now();
  if (clock.schedule().empty()) return Duration::max();
  return timeline_.now() + std::max(clock.schedule().begin()->first - clock.now(), Duration::zero());
}

void Harness::run_until(Duration time, std::span<Harness* const> all) {
  auto& timeline = all.front()->timeline_;
  do {
    auto next = std::min(time, timeline.next_event());
    for (const auto* each : all) next = std::min(next, each->next_timer());
    for (auto* each : all) {
      if (!each->system_->is_frozen) each->system_->scheduler.clock().advance_time(next - timeline.now());
    }
    timeline.step_to(next);
    for (auto* each : all) each->run();
  } while (timeline.now() < time || timeline.next_event() <= time);
}

std::size_t Harness::actors_alive() const { return system_->actors.registry().running(); }

}  // namespace glidepath::simulation
