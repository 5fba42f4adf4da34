#pragma once

#include "base/files.hpp"
#include "config/config.hpp"

namespace glidepath::cli {

/// $GLIDEPATH_CONFIG, or else the file that `init` writes by default.
Path default_config_file();

/// Where the service that uses this file keeps its state, although the file has errors.
Path state_dir_despite_errors(const Path& file);

/// Fails if a file that the configuration stages cannot be read, and soon also if its mount hangs.
Result<> find_staged_files(const Path& file, const config::Config& config);

}  // namespace glidepath::cli
