#pragma once

#include <vector>

#include "config/reader.hpp"
#include "config/staging.hpp"

namespace glidepath::config {

/// One file for each item of `field`, in order, even for an item with a mistake.
std::vector<StagedFile> read_staged_files(const Field& field, Level level);

}  // namespace glidepath::config
