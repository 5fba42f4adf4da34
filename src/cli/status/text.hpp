#pragma once

#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"

/// The status for people, from its JSON.
namespace glidepath::cli {

/// Without a terminal.
constexpr std::size_t default_width = 120;
constexpr std::size_t default_height = 40;
constexpr std::size_t unlimited = std::size_t{1} << 30U;

/// What is wrong, then the totals. Lists are cut short until it fits `height`, if there is one.
Lines summary(const Json& status, std::size_t width, std::optional<std::size_t> height);

/// Each source, and how a failing one fails.
Lines source_list(const Json& status, std::size_t width);

/// The downtimes and drains.
Lines order_list(const Json& status, std::size_t width);

/// A table for each group with rows that pass the filter. A plan shows the removals that are proposed.
Lines entry_tables(const Json& status, const RowFilter& filter, bool is_plan, std::size_t width);

/// A table whose first column holds names. If it is too wide, each name gets a line of its own.
std::vector<Lines> table_of_names(std::vector<std::vector<std::string>> rows, std::size_t width);

/// A group's figure, marked as a lower bound if some of its schedds or Factories were not seen.
std::string group_figure(const Json& figure, bool whole);

}  // namespace glidepath::cli
