#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace glidepath::cli {

using Lines = std::vector<std::string>;

/// Without a terminal.
constexpr std::size_t default_width = 120;
constexpr std::size_t default_height = 40;
constexpr std::size_t unlimited = std::size_t{1} << 30U;

/// $COLUMNS, or the width of the terminal on standard output. Nothing for a file or a pipe.
std::optional<std::size_t> terminal_width();

/// Likewise, with $LINES.
std::optional<std::size_t> terminal_height();

/// Breaks text at spaces, or within a word that is too long. Lines after the first are indented by two more.
Lines wrap(std::string_view text, std::size_t indent, std::size_t width);

/// The text, and under it what to try, unless `remedy` is empty.
Lines with_remedy(std::string_view text, std::string_view remedy, std::size_t indent, std::size_t width);

void print_lines(const Lines& lines);

inline Lines& operator+=(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

}  // namespace glidepath::cli
