#include "base/classad/source_text.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace glidepath::library {
namespace {

// In units of the stack that one binary operator takes.
constexpr std::size_t most_stack = 50000;
constexpr std::size_t stack_for_bracket = 200;
constexpr std::size_t stack_for_choice = 50;
constexpr std::size_t stack_for_sign = 10;

std::size_t stack_for(std::string_view token, std::string_view after) {
  if (equal_ignoring_case(token, "is") || equal_ignoring_case(token, "isnt")) return 1;
  if (is_name(token.substr(0, 1), "_.")) return static_cast<std::size_t>(std::ranges::count(token, '.'));
  if (token.size() > 1 || trim(token).empty()) return 0;
  if (after.starts_with('=')) return 0;  // The comparison is counted at its last character.
  if (token == "?") return stack_for_choice;
  return std::string_view("+-!~").contains(token) ? stack_for_sign : 1;
}

/// What stands between one pair of brackets.
struct Level {
  std::size_t operators = 0;  // In the current item of a list or an ad.
  std::size_t deepest_inner = 0;
  std::size_t deepest_item = 0;

  [[nodiscard]] std::size_t stack() const { return std::max(deepest_item, operators + deepest_inner); }
};

}  // namespace

std::size_t token_length(std::string_view text) {
  std::size_t length = 1;
  if (text.starts_with('"') || text.starts_with('\'')) {
    while (length < text.size() && text[length] != text.front()) length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  const auto is_in_name = [&](std::size_t at) { return is_name(text.substr(at, 1), "_."); };
  while (is_in_name(0) && is_in_name(length)) ++length;
  return length;
}

std::string as_usually_written(std::string_view text) {
  std::string written;
  while (!text.empty()) {
    const auto token = text.substr(0, token_length(text));
    written += token == "is" ? "=?=" : token == "isnt" ? "=!=" : token;
    text.remove_prefix(token.size());
  }
  return written;
}

bool is_too_deep(std::string_view text) {
  std::vector<Level> levels(1);
  const auto close = [&] {
    const auto inner = levels.back().stack() + stack_for_bracket;
    levels.pop_back();
    levels.back().deepest_inner = std::max(levels.back().deepest_inner, inner);
    ++levels.back().operators;  // Subscripts chain as operators do.
  };
  while (!text.empty() && levels.size() * stack_for_bracket <= most_stack) {
    const auto token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (token == "(" || token == "{" || token == "[") {
      levels.emplace_back();
    } else if (token == ")" || token == "}" || token == "]") {
      if (levels.size() > 1) close();
    } else if (token == "," || token == ";") {
      levels.back() = {.deepest_item = levels.back().stack()};
    } else {
      levels.back().operators += stack_for(token, text);
    }
  }
  while (levels.size() > 1) close();
  return levels.back().stack() >= most_stack;
}

}  // namespace glidepath::library
