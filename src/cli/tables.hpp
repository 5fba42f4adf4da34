#pragma once

#include <string>
#include <vector>

#include "base/count.hpp"
#include "base/json.hpp"
#include "cli/terminal.hpp"

namespace glidepath::cli {

using Rows = std::vector<std::vector<std::string>>;

/// One line for each row, in aligned columns.
Lines table(const Rows& rows);
void print_table(const Rows& rows);

/// A string without its quotes, a number, or `?` for what is unknown.
std::string cell(const Json& value);

/// Such as "1 entry" or "3 entries". Without `many`, an s is added.
std::string counted(Count count, std::string_view one, std::string_view many = {});

}  // namespace glidepath::cli
