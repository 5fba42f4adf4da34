#pragma once

#include "cli/plan/diff.hpp"
#include "cli/terminal.hpp"

namespace glidepath::cli {

/// Unless `all`, each list is cut short.
Lines diff_text(const Diff& diff, bool all, std::size_t width);

}  // namespace glidepath::cli
