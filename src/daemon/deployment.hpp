#pragma once

#include <atomic>
#include <memory>

#include "base/http/server.hpp"
#include "base/process/processes.hpp"
#include "config/staging.hpp"
#include "cycle/cycle.hpp"

namespace glidepath::daemon {

/// The configuration in force with its stage and the stage's server. All of it is slow work, so
/// after the start it runs on a thread of its own.
class Deployment {
 public:
  explicit Deployment(process::Processes& processes) : processes_(processes) {}

  /// On failure the previous configuration stays in force.
  Result<cycle::Setup> switch_to(const config::ConfigPtr& loaded);

  void keep_stage_alive() const;

  /// Whether the built-in server is wanted, and could not listen. Any thread may ask.
  [[nodiscard]] bool server_is_down() const { return server_is_down_; }

 private:
  Result<> serve(const config::Stage& stage);

  process::Processes& processes_;
  cycle::Setup current_;
  std::unique_ptr<http::Server> server_;
  std::atomic<bool> server_is_down_ = false;
};

}  // namespace glidepath::daemon
