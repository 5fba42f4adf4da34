#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "actors/world.hpp"
#include "service/ledger.hpp"
#include "simulation/timeline.hpp"

namespace glidepath::simulation {

/// The real supervisor and actors, on CAF's test scheduler and the timeline's clock.
class Harness {
 public:
  Harness(Timeline& timeline, actors::World& world);
  ~Harness();

  void start(service::Setup setup);
  void reload(service::Setup setup);
  void stop();

  /// As SIGKILL does: no actor gets to say anything more.
  void kill();

  Result<std::string> instruct(const service::Instruction& instruction);
  service::Report report();

  /// Set once the supervisor has ended.
  [[nodiscard]] const std::optional<Result<service::Report>>& ending() const { return ending_; }

  /// Runs every event and timer up to `time`, letting the actors come to rest after each.
  void run_until(Duration time);

  [[nodiscard]] std::size_t actors_alive() const;

 private:
  struct System;
  Timeline& timeline_;
  actors::World& world_;
  std::optional<Result<service::Report>> ending_;
  std::unique_ptr<System> system_;
};

}  // namespace glidepath::simulation
