#pragma once

#include "cli/check/findings.hpp"

namespace glidepath::cli {

/// Fetches a file from each address of stage.url, as a pilot would.
void check_stage(const config::Config& config, bool running, Findings& findings);

}  // namespace glidepath::cli
