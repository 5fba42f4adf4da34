#pragma once

#include <string>
#include <vector>

#include "base/count.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/terminal.hpp"

namespace glidepath::cli {

using Rows = std::vector<std::vector<std::string>>;

/// One line for each row, in aligned columns.
Lines table(const Rows& rows);
void print_table(const Rows& rows);

/// A string without its quotes, a number, or `?` for what is unknown.
std::string cell(const Json& value);

}  // namespace glidepath::cli
