#pragma once

#include <functional>

#include "cycle/controller.hpp"

namespace glidepath::daemon {

/// Runs one cycle of the real actors that publishes and stores nothing.
Result<cycle::Status> dry_run(const config::ConfigPtr& config, cycle::Mode mode,
                              std::function<void(cycle::CyclePtr)> on_cycle = nullptr);

}  // namespace glidepath::daemon
