#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "util/files.hpp"

/// The keys that say what pilots download, and from where.
namespace glidepath::config {

class Field;
class Section;

struct Listen {
  std::string address;
  std::uint16_t port = 0;

  bool operator==(const Listen&) const = default;
};

struct Stage {
  Path dir;
  std::string url;
  std::optional<Listen> listen;
};

/// The `start`, `attrs` and `files` of one level.
struct Staging {};

enum class Level : std::uint8_t { frontend, group, disabled_group };

std::optional<Listen> read_listen(const Field& field);
Stage read_stage(const Field& field, const Path& state_dir);
Staging read_staging(Section& section, Level level);

}  // namespace glidepath::config
