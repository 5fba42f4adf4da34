#pragma once

#include "config/load.hpp"

namespace glidepath::config {

/// Like `load`, but touches none of the files that the configuration names. So it cannot hang on their mount,
/// and only an edit can mend its errors. It does not see whether the stage would expose a secret, so never
/// build the stage from it. Fails if `file` itself cannot be read.
Result<Loaded> load_text_only(const Path& file);

}  // namespace glidepath::config
