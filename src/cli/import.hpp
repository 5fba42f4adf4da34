#pragma once

#include "cli/commands.hpp"

namespace glidepath::cli {

struct ImportRequest {
  std::string file;        // Or - for standard input.
  std::string other_file;  // Of a master and its slave. Empty for a lone file.
  std::vector<std::string> instances;
  std::string release;  // 3.10, 3.11, or empty to infer it.
  std::string home;     // Empty for that of GlideinWMS's packages.
  bool plain = false;
  config::Policy policy = config::Sizing{}.policy;
};

/// Prints a frontend.xml as our YAML, and what a person should know of it on standard error.
ExitCode import_file(const ImportRequest& request);

}  // namespace glidepath::cli
