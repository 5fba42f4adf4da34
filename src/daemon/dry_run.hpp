#pragma once

#include <functional>

#include "cycle/controller.hpp"

namespace glidepath::daemon {

/// Runs one cycle of the real actors that publishes and stores nothing.
Result<cycle::Status> dry_run(const config::ConfigPtr& config, cycle::Mode mode,
                              std::function<void(cycle::CyclePtr)> on_cycle = nullptr);

/// Those that gave no answer, unless they are ignored.
std::vector<SourceId> failed_sources(const cycle::Status& outcome);

}  // namespace glidepath::daemon
