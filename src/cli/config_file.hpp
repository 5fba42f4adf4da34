#pragma once

#include "base/files.hpp"

namespace glidepath::cli {

/// $GLIDEPATH_CONFIG, or else the file that `init` writes by default.
Path default_config_file();

/// Where the service that uses this file keeps its state, although the file has errors.
Path state_dir_despite_errors(const Path& file);

}  // namespace glidepath::cli
