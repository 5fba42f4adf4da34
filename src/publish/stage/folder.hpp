#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/time.hpp"

/// Puts single files in the stage, such that a reader sees each one whole or not at all.
namespace glidepath::stage {

/// Starts the name of a file that is still being written, here and in replace_file.
inline constexpr std::string_view partial_prefix = ".partial-";

inline constexpr unsigned readable_by_all = 0644;

/// In lower-case hexadecimal, as `sha1sum` prints it.
std::string sha1_of(std::string_view content);

bool is_absent(const Path& path);

/// The top level's and each group's, also of groups that are gone. A link is not followed.
std::vector<Path> level_folders(const Path& root);

/// Makes a folder that any web server can read, unless it exists.
Result<> make_folder(const Path& folder);

/// Reads a file if any web server would serve it: it is no link, and open to all.
Result<std::string> read_served(const Path& path);

/// Restarts the retention of a file whose `content` has just been verified.
Result<> mark_used(const Path& path, std::string_view content);

Result<> set_last_use(const Path& path, UnixTime time);

/// Leaves `content` at `path`, marked as used. Reuses what is there only if it is the same.
Result<> put_signed(const Path& path, std::string_view content);

/// Leaves `content` at `path`, unless an operator has edited what we last put there.
Result<> put_editable(const Path& path, std::string_view content);

/// Whether `sha1` is that of what put_editable last put there.
bool is_as_staged(const Path& editable, std::string_view sha1);

/// Whether put_editable would change what is served.
bool would_replace_editable(const Path& path, std::string_view content);

}  // namespace glidepath::stage
