#pragma once

#include "cli/check/findings.hpp"
#include "cycle/status.hpp"

namespace glidepath::cli {

/// Whether each Factory would get requests, and what it does with those that it has.
void check_requests(const cycle::Status& report, Findings& findings);

}  // namespace glidepath::cli
