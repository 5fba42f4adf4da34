#pragma once

#include <string_view>

#include "base/files.hpp"
#include "model/tier_standing.hpp"

namespace glidepath::cycle {

/// A bare number, or {"spent": N, "as_of": TIME}. Without `as_of`, the figure is as of `modified`.
Result<SpentFigure> parse_spent_file(std::string_view bytes, UnixTime modified);

/// Blocks, but gives up on a mount that hangs. A failure names the file.
Result<SpentFigure> read_spent_file(const Path& path);

}  // namespace glidepath::cycle
