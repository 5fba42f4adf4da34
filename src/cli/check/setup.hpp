#pragma once

#include "cli/check/findings.hpp"
#include "cycle/status.hpp"

namespace glidepath::cli {

/// Checks the tokens and keys that an operator has to put in place, and lists the commands that do it.
void check_setup(const cycle::Status& report, Findings& findings);

/// Lists the command that starts the unit, if this is its configuration and all else is done.
void propose_start(const Invocation& invocation, Findings& findings);

}  // namespace glidepath::cli
