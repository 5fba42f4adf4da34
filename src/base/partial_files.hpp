#pragma once

#include "base/files.hpp"

namespace glidepath {

/// Removes what `replace_file` left in the folder when its process was killed. The caller must be the only
/// one who writes there.
void remove_partial_files(const Path& folder);

}  // namespace glidepath
