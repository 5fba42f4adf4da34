#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/files.hpp"

/// All that the configuration may tell HTCondor's tools. They see nothing of the host's own.
namespace glidepath::config {

class Field;

/// Network settings, by HTCondor's names.
using ToolSettings = std::map<std::string, std::string>;

/// For schedds that take none of our tokens. A path that is not set is empty.
struct Ssl {
  Path ca_file;  // With neither this nor `ca_dir`, the system's authorities are trusted.
  Path ca_dir;
  Path certificate;
  Path key;

  bool operator==(const Ssl&) const = default;
};

ToolSettings read_tool_settings(const Field& field);
std::optional<Ssl> read_ssl(const Field& field);

}  // namespace glidepath::config
