#include "actors/runtime.hpp"

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/send.hpp>
#include <thread>

#include "actors/spawn.hpp"

namespace glidepath::actors {

namespace {

// Enough that groups busy planning leave threads for the supervisor and a revocation.
constexpr unsigned threads = 32;

}  // namespace

std::size_t planning_lanes() { return std::clamp(std::thread::hardware_concurrency(), 2U, threads / 2); }

struct Runtime::System {
  struct Settings : caf::actor_system_config {
    Settings() {
      // Work stealing polls while idle, and we are idle nearly all the time.
      set("scheduler.policy", caf::atom("sharing"));
      set("scheduler.max-threads", threads);
    }
  };

  Settings settings;
  caf::actor_system actors{settings};
  SupervisorActor supervisor;
};

Runtime::Runtime(Environment& environment, cycle::Setup setup, cycle::Mode mode,
                 std::function<void(Result<cycle::Status>)> on_end)
    : system_(std::make_unique<System>()) {
  system_->supervisor =
      spawn_supervisor(system_->actors, environment, std::move(setup), mode, std::move(on_end));
}

Runtime::~Runtime() { stop(); }

void Runtime::reload(cycle::Setup setup) {
  caf::anon_send(system_->supervisor, Reload{{}, std::move(setup)});
}

void Runtime::stop() { caf::anon_send(system_->supervisor, Stop{}); }

void Runtime::status(std::function<void(cycle::Status)> reply) {
  caf::anon_send(system_->supervisor, GetStatus{{}, std::move(reply)});
}

void Runtime::apply(cycle::OperatorCommand command, std::function<void(Result<std::string>)> reply) {
  caf::anon_send(system_->supervisor, ApplyCommand{{}, std::move(command), std::move(reply)});
}

void Runtime::hand_over(std::function<void(Result<std::string>)> reply) {
  caf::anon_send(system_->supervisor, HandOver{{}, std::move(reply)});
}

void Runtime::share_stage(StageShare share) {
  caf::anon_send(system_->supervisor, ShareStage{{}, std::move(share)});
}

}  // namespace glidepath::actors
