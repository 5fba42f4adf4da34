#pragma once

#include <string>
#include <vector>

#include "base/count.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/terminal.hpp"

namespace glidepath::cli {

using Rows = std::vector<std::vector<std::string>>;

/// One line for each row, in aligned columns and safe to print.
Lines table(Rows rows);
void print_table(const Rows& rows);
void print_json(const Json& json);

bool fits(const Lines& lines, std::size_t width);

/// The lines of each row, for a table whose first column holds names. If it is too wide, each name gets a
/// line of its own.
std::vector<Lines> table_of_names(Rows rows, std::size_t width);

/// A count, `>=` before it if it is a lower bound, or `?` if it is unknown.
std::string figure(std::optional<Count> count, bool is_lower_bound = false);

}  // namespace glidepath::cli
