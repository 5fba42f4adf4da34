#pragma once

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

 private:
  Result<> serve(const config::Stage& stage);

  process::Processes& processes_;
  cycle::Setup current_;
  std::unique_ptr<http::Server> server_;
};

}  // namespace glidepath::daemon
