#pragma once

#include "config/config.hpp"

namespace glidepath::daemon {

/// Runs the service until it is told to stop. `config` is what `config_file` held at the start.
Result<> serve(const Path& config_file, const config::ConfigPtr& config);

}  // namespace glidepath::daemon
