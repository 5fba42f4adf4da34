#include "cli/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace glidepath::cli {

std::string figure(std::optional<Count> count, bool is_lower_bound) {
  if (!count || (is_lower_bound && count == 0)) return "?";
  return fmt::format("{}{}", is_lower_bound ? ">=" : "", *count);
}

Lines table(Rows rows) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    for (auto& text : row) text = printable(text);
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
void print_json(const Json& json) { print_lines({dump(json, 2)}); }

bool fits(const Lines& lines, std::size_t width) {
  return std::ranges::all_of(lines, [&](const std::string& line) { return line.size() <= width; });
}

std::vector<Lines> table_of_names(Rows rows, std::size_t width) {
  std::vector<Lines> by_row;
  if (const auto lines = table(rows); fits(lines, width)) {
    for (const auto& line : lines) by_row.push_back({line});
    return by_row;
  }
  for (auto& row : rows) by_row.push_back(wrap(std::exchange(row.front(), ""), 0, width));
  for (const auto lines = table(rows); auto [row, figures] : std::views::zip(by_row, lines))
    row += figures.size() <= width ? Lines{figures} : wrap(trim(figures), 2, width);
  return by_row;
}

}  // namespace glidepath::cli
