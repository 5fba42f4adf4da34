#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "actors/environment.hpp"
#include "cycle/controller.hpp"
#include "simulation/timeline.hpp"

namespace glidepath::simulation {

/// The real supervisor and actors, on CAF's test scheduler and the timeline's clock.
class Harness {
 public:
  Harness(Timeline& timeline, actors::Environment& world);
  ~Harness();

  void start(cycle::Setup setup);
  void reload(cycle::Setup setup);
  void stop();

  /// As SIGKILL does: no actor gets to say anything more.
  void kill();

  /// The `nth` child that has work to do gets stuck: it takes no message until `unstick`.
  void stick_an_actor(int nth);
  void unstick();

  /// No actor runs until `thaw`. If an actor calls this, it still ends its current message.
  void freeze();

  /// The monotonic clock shows that `missed` has passed.
  void thaw(Duration missed);

  std::function<void()> after_each_message = [] {};

  /// Whether one of its actors is running at this moment.
  [[nodiscard]] bool is_at_work() const;

  void hand_over(std::function<void(Result<std::string>)> reply);
  void apply(const cycle::OperatorCommand& command, std::function<void(Result<std::string>)> reply);
  cycle::Status report();

  /// Set once the supervisor has ended.
  [[nodiscard]] const std::optional<Result<cycle::Status>>& ending() const { return ending_; }

  /// Runs every event and timer up to `time`, letting the actors come to rest after each.
  void run_until(Duration time) { run_until(time, std::array{this}); }
  static void run_until(Duration time, std::span<Harness* const> all);

  [[nodiscard]] std::size_t actors_alive() const;

 private:
  struct System;

  void run();
  void tell(auto message);
  [[nodiscard]] Duration next_timer() const;

  Timeline& timeline_;
  actors::Environment& world_;
  std::optional<Result<cycle::Status>> ending_;
  std::unique_ptr<System> system_;
};

}  // namespace glidepath::simulation
