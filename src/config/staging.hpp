#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/http/listen.hpp"
#include "base/time.hpp"

/// The keys that say what pilots download, and from where.
namespace glidepath::config {

class Field;
class Section;
struct Config;

/// A pilot connects to one member of every set, picked at random.
using NodeSets = std::vector<std::vector<std::string>>;

struct Stage {
  Path dir;
  std::string url;  // With no slash at the end.
  std::optional<http::Listen> listen;
  NodeSets collectors{};  // Empty for every member of pool.collectors.
  NodeSets ccbs{};
};

/// A setting for the pilot.
struct Attr {
  enum class Type : std::uint8_t { string, integer, expression };

  std::string name;
  std::string value{};
  Type type = Type::string;
  bool parameter = true;  // Travels in the request. Otherwise it is a constant in the stage.
  bool glidein_publish = false;
  bool job_publish = false;

  [[nodiscard]] bool is_published() const { return glidein_publish || job_publish; }
  bool operator==(const Attr&) const = default;
};

/// A file for the pilot to download, and what it then does with it.
struct StagedFile {
  enum class Kind : std::uint8_t {
    regular,
    editable,
    script,
    container_script,
    wrapper,
    tarball,
    condor_config
  };

  static constexpr std::size_t largest = std::size_t{1} << 30U;

  Path path{};
  std::string name;  // On the pilot.
  Kind kind = Kind::regular;
  bool after_entry = true;
  bool after_group = false;
  Seconds period{0};
  std::string prefix = "GLIDEIN_PS_";
  std::string only_if{};    // A setting that must be 1, or the pilot skips the file.
  std::string path_attr{};  // A setting in which the pilot notes where the file went.
  std::string untar_dir{};
};

/// The `start`, `attrs` and `files` of one level.
struct Staging {
  std::string start = "True";
  std::vector<Attr> attrs;
  std::vector<StagedFile> files;
};

enum class Level : std::uint8_t { frontend, group, disabled_group };

std::optional<http::Listen> read_listen(const Field& field);
Stage read_stage(const Field& field, const Path& state_dir);
Staging read_staging(Section& section, Level level);

/// Reports what shows only once the whole file is read, such as a staged credential.
void check_staging(Section& top, const Config& config);

}  // namespace glidepath::config
