#pragma once

#include <string>

#include "config/staging.hpp"

namespace glidepath::stage {

/// All that a pilot needs to find a level's files and to trust them.
struct LevelSignature {
  std::string description;  // The file's name.
  std::string signature_sha1;

  auto operator<=>(const LevelSignature&) const = default;
};

/// Writes the top level or a group in the formats that a GlideinWMS pilot reads.
/// The same input gives the same names on any host.
Result<LevelSignature> write_level(const Path& folder, const config::Staging& staging, config::Level level);

}  // namespace glidepath::stage
