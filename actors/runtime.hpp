#pragma once

#include <functional>
#include <memory>

#include "actors/environment.hpp"
#include "cycle/controller.hpp"

namespace glidepath::actors {

/// One for each core, within what the runtime's threads allow.
std::size_t planning_lanes();

/// The running actors, for code that does not include CAF. Callbacks come from the actors' threads.
class Runtime {
 public:
  /// `on_end` is called exactly once: with the last report, or with why the supervisor crashed.
  Runtime(Environment& environment, cycle::Setup setup, cycle::Mode mode,
          std::function<void(Result<cycle::Status>)> on_end);

  /// Stops the actors, and waits for them.
  ~Runtime();

  void reload(cycle::Setup setup);
  void stop();
  void share_stage(StageShare share);

  // Once the supervisor has ended, a reply is destroyed without being called.
  void status(std::function<void(cycle::Status)> reply);
  void apply(cycle::OperatorCommand command, std::function<void(Result<std::string>)> reply);
  void hand_over(std::function<void(Result<std::string>)> reply);

 private:
  struct System;
  std::unique_ptr<System> system_;
};

}  // namespace glidepath::actors
