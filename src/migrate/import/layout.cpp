#include "migrate/import/layout.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace glidepath::importer {
namespace {

constexpr std::size_t room = yaml::width - 14;  // What a group's indentation and a key leave.
constexpr int in_string = -1;

struct Nesting {
  std::vector<int> depths;  // Of each character. A bracket counts as outside what it encloses.
  std::string fault;
};

Nesting nesting_of(std::string_view text) {
  Nesting result;
  int depth = 0;
  char quote = 0;
  bool escaped = false;
  for (const char c : text) {
    const bool quoted = quote != 0 || c == '"' || c == '\'';
    if (quoted && !escaped && (quote == 0 || c == quote)) quote = quote == 0 ? c : '\0';
    escaped = quote != 0 && !escaped && c == '\\';
    if (!quoted && std::string_view(")]}").contains(c) && --depth < 0) {
      result.fault = fmt::format("has an unbalanced parenthesis: a '{}' closes nothing", c);
      depth = 0;
    }
    result.depths.push_back(quoted ? in_string : depth);
    if (!quoted && std::string_view("([{").contains(c)) ++depth;
  }
  if (depth > 0) result.fault = "has an unbalanced parenthesis: one is never closed";
  if (quote != 0) result.fault = "has a string that is never closed";
  return result;
}

bool is_enclosed(std::string_view text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return false;
  const auto nesting = nesting_of(text);
  return nesting.fault.empty() && std::ranges::count(nesting.depths, 0) == 2;
}

/// The text, cut after each `symbol` that no bracket encloses.
std::vector<std::string_view> cut_after(std::string_view text, std::string_view symbol) {
  const auto depths = nesting_of(text).depths;
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  for (auto at = text.find(symbol); at != std::string_view::npos;
       at = text.find(symbol, at + symbol.size())) {
    if (depths[at] != 0 || (symbol == "?" && text.substr(at).starts_with("?="))) continue;
    parts.push_back(trim(text.substr(start, at + symbol.size() - start)));
    start = at + symbol.size();
  }
  parts.push_back(trim(text.substr(start)));
  return parts;
}

void add_lines(std::string_view text, const std::string& indent, bool indented, std::string& lines) {
  constexpr std::size_t deepest_indent = 8;
  const bool fits = indent.size() + text.size() <= room || indent.size() > deepest_indent;
  for (const auto* symbol : {"?", "||", "&&"}) {
    const auto parts = fits ? std::vector{text} : cut_after(text, symbol);
    if (parts.size() == 1 || (parts.size() == 2 && parts[1].empty())) continue;
    for (const auto part : parts) add_lines(part, indent, indented, lines);
    return;
  }
  const auto closing = text.rfind(')');
  if (fits || !indented || closing == std::string_view::npos || !is_enclosed(text.substr(0, closing + 1))) {
    if (!text.empty()) lines += fmt::format("{}{}\n", indent, text);
    return;
  }
  lines += indent + "(\n";
  add_lines(text.substr(1, closing - 1), indent + "  ", indented, lines);
  lines += fmt::format("{}{}\n", indent, text.substr(closing));
}

}  // namespace

std::string tidied(std::string_view expression) {
  constexpr int most_brackets = 100;
  const auto depths = nesting_of(expression).depths;
  std::string line;
  for (std::size_t i = 0; i < expression.size(); ++i) {
    const bool is_blank = depths[i] != in_string && std::string_view(" \t\r\n").contains(expression[i]);
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : expression[i];
  }
  auto inner = trim(line);
  for (int i = 0; i < most_brackets && is_enclosed(inner) && inner.size() > 3; ++i)
    inner = trim(inner.substr(1, inner.size() - 2));
  return std::string(inner);
}

std::string imbalance(std::string_view expression) { return nesting_of(expression).fault; }

std::string both(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty()) return a + b;
  const auto operand = [](const std::string& text) {
    const bool is_loose =
        cut_after(text, "||").size() > 1 || cut_after(text, "?").size() > 1 || text.contains("$(");
    return is_loose ? fmt::format("({})", text) : text;
  };
  return fmt::format("{} && {}", operand(a), operand(b));
}

std::string either(const std::string& a, const std::string& b) {
  // `&&` needs no brackets here, but reads better with them.
  const auto operand = [](const std::string& text) {
    const bool is_mixed = cut_after(text, "&&").size() > 1 || cut_after(text, "?").size() > 1;
    return is_mixed ? fmt::format("({})", text) : text;
  };
  return fmt::format("{} || {}", operand(a), operand(b));
}

yaml::Node laid_out(const std::string& expression, bool indented) {
  if (expression.empty()) return {};
  if (expression == "false") return yaml::flag(false);
  std::string lines;
  if (!expression.contains('\n')) add_lines(expression, "", indented, lines);
  if (std::ranges::count(lines, '\n') < 2) return yaml::text(expression);
  lines.pop_back();
  return {.style = yaml::Node::Style::folded, .value = lines};
}

std::string wrapped(std::string_view words) {
  std::string lines;
  std::size_t line_start = 0;
  for (const auto word : split(words, " \t\r\n")) {
    const bool is_full = lines.size() - line_start + word.size() > room;
    if (!lines.empty()) lines += is_full ? '\n' : ' ';
    if (is_full) line_start = lines.size();
    lines += word;
  }
  return lines;
}

}  // namespace glidepath::importer
