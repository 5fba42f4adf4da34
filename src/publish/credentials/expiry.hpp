#pragma once

#include "base/files.hpp"
#include "base/validity.hpp"
#include "model/publish_result.hpp"

namespace glidepath::credentials {

/// Adds each file of IDTOKENS that HTCondor would read there. A folder with none fails its source.
void add_token_dir(Expiries& expiries, const Path& folder);

}  // namespace glidepath::credentials
