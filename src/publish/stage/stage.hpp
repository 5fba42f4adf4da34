#pragma once

#include <set>

#include "base/result.hpp"
#include "config/config.hpp"
#include "model/decision.hpp"

namespace glidepath::config {
struct StagedFile;
}

/// The folder that pilots download from. Any number of processes may share it; see docs/reference/staging.md.
namespace glidepath::stage {

/// Writes what is missing or damaged, marks the rest as used, and prunes what has gone out of use.
/// Succeeds only if the result verifies.
Result<Manifest> build(const config::Config& config);

/// Marks all that `manifest` leads to as still in use, reports damage, and prunes. Call it hourly.
/// It reads none of the operator's source files, which may be halfway through an edit.
Result<> keep_alive(const config::Config& config, const Manifest& manifest);

/// The signed files that `manifest` leads to, relative to `root`.
std::set<std::string> files_in_use(const Path& root, const Manifest& manifest);

/// Whether a build would give pilots other content for this file than `manifest` leads to. `group` is empty
/// for the top level. Writes nothing.
Result<bool> content_differs(const Path& root, const Manifest& manifest, const std::string& group,
                             const config::StagedFile& file);

}  // namespace glidepath::stage
