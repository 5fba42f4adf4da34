#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/result.hpp"

namespace glidepath::stage {

/// Decides what a request may have: which file, and for how long a proxy may keep it.
class ServedFiles {
 public:
  struct File {
    Descriptor descriptor;
    std::uint64_t size = 0;
    std::string_view cache_control;
  };
  enum class Refusal : std::uint8_t { not_found, unavailable };

  ServedFiles(Path folder, std::string_view url_path);

  /// Only a regular file below the folder, reached through no link and no hidden name.
  [[nodiscard]] std::expected<File, Refusal> open(std::string_view target) const;

 private:
  Path folder_;
  std::vector<std::string> prefix_;
};

}  // namespace glidepath::stage
