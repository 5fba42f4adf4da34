#pragma once

#include "actors/children.hpp"

namespace glidepath::actors {

/// What the parts of the supervisor share. All of them run inside its actor.
struct Supervision {
  SupervisorActor::pointer self;
  Environment& environment;
  cycle::Mode mode;
  cycle::Controller controller;
  Children children;
  cycle::Timing timing{};

  [[nodiscard]] Now now() const { return {self->clock().now(), environment.unix_time()}; }
  [[nodiscard]] const config::Config& config() const { return *controller.config(); }
  [[nodiscard]] bool serves() const { return mode == cycle::Mode::serve; }
  [[nodiscard]] bool has_peer() const { return serves() && config().ha; }

  template <class Timer>
  void after(Duration delay, Timer message) {
    self->delayed_anon_send(SupervisorActor(self), delay, std::move(message));
  }
};

}  // namespace glidepath::actors
