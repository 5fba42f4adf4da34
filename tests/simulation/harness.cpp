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
  Instant origin = scheduler.clock().current_time += std::chrono::hours{24};
  actors::SupervisorActor supervisor;

  int until_one_sticks = 0;
  caf::resumable* stuck = nullptr;

  /// An actor that has work is in the scheduler's queue once, so taking it out holds it up.
  void run() {
    while (scheduler.has_job()) {
      auto* const next = scheduler.jobs.front();
      const bool is_child =
          dynamic_cast<caf::abstract_actor*>(next) != caf::actor_cast<caf::abstract_actor*>(supervisor);
      if (is_child && until_one_sticks > 0 && --until_one_sticks == 0) {
        stuck = next;
        scheduler.jobs.pop_front();
      } else {
        scheduler.try_run_once();
      }
    }
  }

  template <class Message>
  void tell(Message message) {
    caf::anon_send(supervisor, std::move(message));
    run();
  }
};

Harness::Harness(Timeline& timeline, actors::Environment& world)
    : timeline_(timeline), world_(world), system_(std::make_unique<System>()) {
  system_->run();
}

Harness::~Harness() { kill(); }

void Harness::start(cycle::Setup setup) {
  ending_.reset();
  system_->supervisor =
      actors::spawn_supervisor(system_->actors, world_, std::move(setup), cycle::Mode::serve,
                               [this](Result<cycle::Status> last) { ending_ = std::move(last); });
  system_->run();
}

void Harness::reload(cycle::Setup setup) { system_->tell(actors::Reload{{}, std::move(setup)}); }

void Harness::stop() { system_->tell(actors::Stop{}); }

void Harness::kill() {
  caf::anon_send_exit(system_->supervisor, caf::exit_reason::kill);
  system_->run();
  unstick();
}

void Harness::stick_an_actor(int nth) {
  if (system_->stuck == nullptr) system_->until_one_sticks = nth;
}

void Harness::unstick() {
  system_->until_one_sticks = 0;
  if (auto* const stuck = std::exchange(system_->stuck, nullptr)) system_->scheduler.jobs.push_back(stuck);
  system_->run();
}

void Harness::apply(const cycle::OperatorCommand& command, std::function<void(Result<std::string>)> reply) {
  system_->tell(actors::ApplyCommand{{}, command, std::move(reply)});
}

cycle::Status Harness::report() {
  std::optional<cycle::Status> answer;
  system_->tell(actors::GetStatus{{}, [&](cycle::Status report) { answer = std::move(report); }});
  return answer.value();
}

void Harness::run_until(Duration time) {
  auto& clock = system_->scheduler.clock();
  do {
    auto next = std::min(time, timeline_.next_event());
    if (!clock.schedule().empty())
      next = std::min(next, std::max(clock.schedule().begin()->first - system_->origin, timeline_.now()));
    clock.advance_time(next - timeline_.now());
    timeline_.step_to(next);
    system_->run();
  } while (timeline_.now() < time || timeline_.next_event() <= time);
}

std::size_t Harness::actors_alive() const { return system_->actors.registry().running(); }

}  // namespace glidepath::simulation
