#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "publish/stage/edits.hpp"

namespace glidepath::stage {

struct Fingerprint {
  std::string sha1;
  std::size_t size = 0;

  bool operator==(const Fingerprint&) const = default;
};

/// What one instance serves, as it tells the other. Paths are relative to the stage.
struct Index {
  struct Signed {
    Fingerprint content;
    /// Nothing while the instance's requests lead to it, so that the hourly marks leave the index as it is.
    std::optional<UnixTime> last_use;
  };

  struct Editable {
    Fingerprint content;
    Edits edits;
  };

  static constexpr std::size_t largest = std::size_t{8} << 20U;
  static constexpr std::size_t most_files = 50'000;

  std::map<std::string, Signed> signed_files;
  std::map<std::string, Editable> editable_files;

  [[nodiscard]] std::string text() const;

  /// Takes only paths that a build could have written.
  static Result<Index> parse(std::string_view text);
};

bool is_sha1(std::string_view text);

/// Whether a signed file may have this content. A signature is not named after its own, so it may have any.
bool suits_name(const Path& file, std::string_view sha1);

}  // namespace glidepath::stage
