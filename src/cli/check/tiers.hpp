#pragma once

#include "cli/check/findings.hpp"
#include "cycle/status.hpp"

namespace glidepath::cli {

/// How each tier stands, and what keeps it from asking for pilots.
void check_tiers(const cycle::Status& report, Findings& findings);

}  // namespace glidepath::cli
