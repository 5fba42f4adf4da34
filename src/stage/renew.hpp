#pragma once

#include <string>
#include <vector>

#include "stage/level.hpp"

namespace glidepath::stage {

/// Verifies a level as a pilot would, starting from the seal alone, and marks each sound file as used.
/// Returns what is wrong, a sentence for each file.
std::vector<std::string> renew_level(const Path& folder, const Seal& seal);

}  // namespace glidepath::stage
