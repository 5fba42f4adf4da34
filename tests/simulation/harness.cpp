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

  template <class Message>
  void tell(Message message) {
    caf::anon_send(supervisor, std::move(message));
    scheduler.run();
  }
};

Harness::Harness(Timeline& timeline, actors::World& world)
    : timeline_(timeline), world_(world), system_(std::make_unique<System>()) {
  system_->scheduler.run();
}

Harness::~Harness() { kill(); }

void Harness::start(service::Setup setup) {
  ending_.reset();
  system_->supervisor =
      actors::spawn_supervisor(system_->actors, world_, std::move(setup), service::Mode::serve,
                               [this](Result<service::Report> last) { ending_ = std::move(last); });
  system_->scheduler.run();
}

void Harness::reload(service::Setup setup) { system_->tell(actors::Reload{{}, std::move(setup)}); }

void Harness::stop() { system_->tell(actors::Stop{}); }

void Harness::kill() {
  caf::anon_send_exit(system_->supervisor, caf::exit_reason::kill);
  system_->scheduler.run();
}

Result<std::string> Harness::instruct(const service::Instruction& instruction) {
  std::optional<Result<std::string>> answer;
  system_->tell(
      actors::Instruct{{}, instruction, [&](Result<std::string> result) { answer = std::move(result); }});
  return answer.value();
}

service::Report Harness::report() {
  std::optional<service::Report> answer;
  system_->tell(actors::Status{{}, [&](service::Report report) { answer = std::move(report); }});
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
    system_->scheduler.run();
  } while (timeline_.now() < time || timeline_.next_event() <= time);
}

std::size_t Harness::actors_alive() const { return system_->actors.registry().running(); }

}  // namespace glidepath::simulation
