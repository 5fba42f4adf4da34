#include "cli/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace glidepath::cli {

std::string cell(const Json& value) {
  if (value.is_null()) return "?";
  return printable(value.is_string() ? value.get<std::string>() : dump(value));
}

Lines table(const Rows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  Lines lines;
  for (const auto& row : rows) {
    auto& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}", row[i], widths[i] + 2);
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

void print_table(const Rows& rows) { print_lines(table(rows)); }

}  // namespace glidepath::cli
