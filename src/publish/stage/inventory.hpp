#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "publish/stage/index.hpp"

namespace glidepath::stage {

/// What a stage holds. A file is read again only once it has changed, so looking often is cheap.
/// Paths are relative to the stage.
class Inventory {
 public:
  struct File {
    Fingerprint content;
    UnixTime modified = 0;
    std::vector<std::string> editable_files{};  // That it names, if it is a file list.
  };

  struct Survey {
    Index index;                      // Of all that a queued pilot may want.
    std::vector<std::string> damage;  // To what is in use.
  };

  Inventory(Path root, std::string instance) : root_(std::move(root)), instance_(std::move(instance)) {}

  Survey survey(const std::set<std::string>& in_use, UnixTime now);

  /// Each fails unless the file would be served, and is sound.
  Result<File> signed_file(const std::string& path);
  Result<Index::Editable> editable_file(const std::string& path);

 private:
  using Stamp =
      std::tuple<std::uint64_t, std::int64_t, std::int64_t, std::int64_t>;  // Inode, size and ctime.

  Result<File> look_at(const std::string& path);
  [[nodiscard]] std::set<std::string> signed_paths() const;

  Path root_;
  std::string instance_;
  std::map<std::string, std::pair<Stamp, File>> known_;
};

}  // namespace glidepath::stage
