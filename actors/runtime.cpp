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

Runtime::Runtime(World& world, service::Setup setup, service::Mode mode,
                 std::function<void(Result<service::Report>)> on_end)
    : system_(std::make_unique<System>()) {
  system_->supervisor = spawn_supervisor(system_->actors, world, std::move(setup), mode, std::move(on_end));
}

Runtime::~Runtime() { stop(); }

void Runtime::reload(service::Setup setup) {
  caf::anon_send(system_->supervisor, Reload{{}, std::move(setup)});
}

void Runtime::stop() { caf::anon_send(system_->supervisor, Stop{}); }

void Runtime::status(std::function<void(service::Report)> reply) {
  caf::anon_send(system_->supervisor, Status{{}, std::move(reply)});
}

void Runtime::instruct(service::Instruction instruction, std::function<void(Result<std::string>)> reply) {
  caf::anon_send(system_->supervisor, Instruct{{}, std::move(instruction), std::move(reply)});
}

}  // namespace glidepath::actors
