#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/config.hpp"

namespace glidepath::config {

struct Loaded {
  ConfigPtr config;  // Null if there is any error.
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

Loaded load(const Path& file);

/// The same for text that `file` names in messages.
Loaded load(const Path& file, const std::string& text);

}  // namespace glidepath::config
