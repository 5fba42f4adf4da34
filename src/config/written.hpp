#pragma once

#include "base/json.hpp"
#include "config/config.hpp"

namespace glidepath::config {

/// What the file states, with its aliases and merges written out. Every value is a string.
Json as_written(const Config& config);

}  // namespace glidepath::config
