#pragma once

#include <set>
#include <string>
#include <vector>

#include "publish/stage/level.hpp"

namespace glidepath::stage {

/// The names under which a level serves its signature, and the files that it signs.
Result<std::set<std::string>> signed_files(const Path& folder, const LevelSignature& level);

/// Takes the content of a file list.
std::vector<std::string> editable_files_in(std::string_view list);

/// Verifies a level as a pilot would, starting from what a request says of it, and marks each sound file as
/// used. Returns what is wrong, a sentence for each file.
std::vector<std::string> renew_level(const Path& folder, const LevelSignature& level);

}  // namespace glidepath::stage
