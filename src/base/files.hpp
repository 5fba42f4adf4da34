#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.hpp"

namespace glidepath {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// What `errno` says, in words.
std::string last_error();

/// Reads a regular file of at most `limit` bytes.
Result<std::string> read_file(const Path& path, std::size_t limit);

using FolderEntries = std::vector<std::filesystem::directory_entry>;

/// A folder that does not exist holds nothing.
Result<FolderEntries> list_folder(const Path& folder);

/// For a caller that treats a folder which cannot be read as an empty one.
inline FolderEntries readable_entries(const Path& folder) {
  return list_folder(folder).value_or(FolderEntries{});
}

/// Returns false, with `errno` set, unless all of `content` was written.
bool write_all(int fd, std::string_view content);

/// Writes aside, syncs and renames, so that a reader or a crash sees the old content or the new.
Result<> replace_file(const Path& path, std::string_view content, unsigned mode);

/// Removes what `replace_file` left when its process was killed. Nobody else may write to the folder.
void remove_partial_files(const Path& folder);

}  // namespace glidepath
