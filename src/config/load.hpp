#pragma once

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

/// Like `load`, but touches none of the files that the configuration names. So it cannot hang on their mount,
/// and only an edit can mend its errors. It does not see whether the stage would expose a secret, so never
/// build the stage from it. Fails if `file` itself cannot be read.
Result<Loaded> load_text_only(const Path& file);
Loaded load_text_only(const Path& file, const std::string& text);

}  // namespace glidepath::config
