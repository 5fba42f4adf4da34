#pragma once

#include "base/result.hpp"
#include "config/config.hpp"
#include "model/decision.hpp"

/// The folder that pilots download from. Any number of processes may share it; see docs/reference/staging.md.
namespace glidepath::stage {

/// Writes what is missing or damaged, marks the rest as used, and prunes what has gone out of use.
/// Succeeds only if the result verifies.
Result<Manifest> build(const config::Config& config);

/// Marks all that `manifest` leads to as still in use, reports damage, and prunes. Call it hourly.
/// It reads none of the operator's source files, which may be halfway through an edit.
Result<> keep_alive(const config::Config& config, const Manifest& manifest);

}  // namespace glidepath::stage
