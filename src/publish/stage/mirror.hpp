#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/decision.hpp"
#include "publish/stage/inventory.hpp"

namespace glidepath::stage {

/// One instance's side of keeping two stages alike: it offers an index of its own, and copies what the
/// other's index lists. A copy keeps the original's time of last use, so copying prolongs no file's life.
class Mirror {
 public:
  /// Must give only content with the wanted hash.
  using Fetch = std::function<Result<std::string>(const std::string& path, const Fingerprint& wanted)>;

  /// What is wrong, by a subject that stays the same for as long as it lasts.
  using Troubles = std::map<std::string, std::string>;

  struct Offer {
    std::string index;  // Its SHA-1.
    Troubles troubles;
  };

  struct Copied {
    Count files = 0;
    Troubles troubles{};  // With none, we have all that the index lists.
  };

  Mirror(const Path& root, const std::string& instance) : root_(root), inventory_(root, instance) {}

  [[nodiscard]] const Path& root() const { return root_; }

  /// Writes the index of what the stage holds now.
  Offer offer(const Manifest& manifest, UnixTime now);

  /// Ends at the first download that fails, and the next call goes on after that one.
  Copied copy(const std::string& index, const Fetch& fetch, UnixTime now);

 private:
  Result<> load_index(const std::string& sha1, const Fetch& fetch);

  // Each returns whether the file must be downloaded.
  Result<bool> compare(const std::string& path, const Index::Signed& theirs, UnixTime now);
  Result<bool> compare(const std::string& path, const Index::Editable& theirs, UnixTime now);

  Result<> download(const std::string& path, const Fetch& fetch, UnixTime now);
  Result<> store(const std::string& path, const Index::Signed& theirs, std::string_view content,
                 UnixTime now);
  Result<> store(const std::string& path, const Index::Editable& theirs, std::string_view content,
                 UnixTime now);

  Path root_;
  Inventory inventory_;
  Index theirs_;
  std::string their_sha1_;
  std::string last_failed_;
};

}  // namespace glidepath::stage
