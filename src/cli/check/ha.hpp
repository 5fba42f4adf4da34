#pragma once

#include "cli/check/findings.hpp"
#include "cycle/status.hpp"

namespace glidepath::cli {

/// Who else writes under our name. With `ha`, also whether a takeover would work, and whether this file fits
/// the other instance.
void check_other_instances(const cycle::Status& report, Findings& findings);

}  // namespace glidepath::cli
