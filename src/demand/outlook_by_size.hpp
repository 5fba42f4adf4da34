#pragma once

#include "demand/policy.hpp"

namespace glidepath::demand {

/// For a policy that knows only what the entries' ads state. A job is taken to run wherever it matches and
/// fits.
JobOutlook outlook_by_size(const View& view);

}  // namespace glidepath::demand
