#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "util/secret.hpp"

namespace glidepath::credentials {

struct CommandResult {
  std::optional<Secret> token;         // The last good one, which outlasts a failure.
  std::optional<std::string> failure;  // Of the latest run.
};

/// What the credentials' commands have yielded so far, by their arguments.
using CommandResults = std::map<std::vector<std::string>, CommandResult>;

}  // namespace glidepath::credentials
