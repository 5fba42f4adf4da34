#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "base/text.hpp"

namespace glidepath::cli {
namespace {

std::optional<std::size_t> terminal_size(const char* variable, unsigned short winsize::* side,
                                         std::int64_t least) {
  const char* const text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  auto size = parse_integer(text == nullptr ? "" : text).value_or(0);
  if (winsize window{}; size <= 0 && ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) size = window.*side;
  return size > 0 ? std::optional<std::size_t>(std::max(size, least)) : std::nullopt;
}

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

}  // namespace

std::optional<std::size_t> terminal_width() { return terminal_size("COLUMNS", &winsize::ws_col, 40); }
std::optional<std::size_t> terminal_height() { return terminal_size("LINES", &winsize::ws_row, 10); }

Lines wrap(std::string_view text, std::size_t indent, std::size_t width) {
  const auto safe = printable(text);
  Lines lines;
  for (std::string_view rest = safe; !rest.empty();) {
    const auto margin = lines.empty() ? indent : indent + 2;
    auto length = std::min(rest.size(), std::max(width, margin + 10) - margin);
    if (length < rest.size()) {
      if (const auto space = rest.rfind(' ', length); space != std::string_view::npos && space > 0)
        length = space;
      while (continues_a_character(rest[length])) --length;
    }
    lines.push_back(std::string(margin, ' ').append(rest.substr(0, length)));
    rest = trim(rest.substr(length));
  }
  return lines;
}

Lines with_remedy(std::string_view text, std::string_view remedy, std::size_t indent, std::size_t width) {
  auto lines = wrap(text, indent, width);
  return remedy.empty() ? lines : lines += wrap("try: " + std::string(remedy), indent + 2, width);
}

void print_lines(const Lines& lines) {
  for (const auto& line : lines) std::cout << line << '\n';
}

}  // namespace glidepath::cli
