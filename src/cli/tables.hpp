#pragma once

#include <string>
#include <vector>

#include "service/json.hpp"

namespace glidepath::cli {

/// Prints rows in aligned columns.
void print_table(const std::vector<std::vector<std::string>>& rows);

/// A string without its quotes, a number, or `?` for what is unknown.
std::string cell(const Json& value);

/// Prints a status report for people. A plan shows the proposed removals, and no gate.
void print_report(const Json& report, bool is_plan);

}  // namespace glidepath::cli
