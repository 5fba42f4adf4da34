#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/secret.hpp"

/// The one reader of a `token_dir`.
namespace glidepath::condor {

struct TokenFile {
  Path path;
  std::vector<Secret> tokens{};
  std::string problem{};     // Why it gives no token, if it gives none.
  bool suits_tools = false;  // HTCondor's tools can read it as it is.
};

/// The files that HTCondor would look at, in its order: no hidden ones, and no editor's or packager's backup.
std::vector<Path> token_files(const Path& token_dir);

/// The same with their tokens. Allows a byte-order mark, any line ends, and a token wrapped over lines.
/// While the folder's mount hangs, it gives what it last read there.
std::vector<TokenFile> scan_token_dir(const Path& token_dir);

/// Whether everyone on this host may read or write the file.
bool is_open_to_all(const Path& file);

}  // namespace glidepath::condor
