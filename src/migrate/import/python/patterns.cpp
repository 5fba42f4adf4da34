#include <fmt/format.h>

#include "migrate/import/python/library.hpp"

namespace glidepath::python {
namespace {

/// What follows a backslash, or "(?", and means the same to Python and PCRE.
bool is_shared_escape(char c) {
  return !is_name({&c, 1}, "") || std::string_view("AbBdDsSwWafnrtx0123456789").contains(c);
}
bool is_shared_group(std::string_view rest) {
  return (!rest.empty() && std::string_view(":=!#ims").contains(rest[0])) || rest.starts_with("<=") ||
         rest.starts_with("<!") || rest.starts_with("P<") || rest.starts_with("P=");
}

/// Takes one escape, or one character, from the start of `rest`.
std::string take_piece(std::string_view& rest, bool in_class) {
  const auto piece = rest.substr(0, rest[0] == '\\' ? 2 : 1);
  rest.remove_prefix(piece.size());
  if (piece == R"(\Z)") return R"(\z)";
  if (piece == "[" && in_class) return R"(\[)";  // Python has no [:alpha:].
  if (piece == "{" && !in_class && rest.starts_with(',')) {
    const auto end = rest.find_first_not_of("0123456789", 1);
    if (end != std::string_view::npos && rest[end] == '}') return "{0";
  }
  const bool opens_special = piece == "(" && !in_class && (rest.starts_with('?') || rest.starts_with('*'));
  if ((piece.size() == 2 && !is_shared_escape(piece[1])) ||
      (opens_special && (rest[0] == '*' || !is_shared_group(rest.substr(1))))) {
    throw Untranslatable("the regular expression has a part that HTCondor would read differently");
  }
  return std::string(piece);
}

std::string in_pcre(std::string_view rest) {
  std::string pattern;
  std::optional<std::size_t> class_start;
  while (!rest.empty()) {
    const auto piece = take_piece(rest, class_start.has_value());
    if (piece == "[") {
      class_start = pattern.size() + (rest.starts_with('^') ? 2 : 1);
    } else if (piece == "]" && class_start != pattern.size()) {
      class_start.reset();
    }
    pattern += piece;
  }
  if (matches(text(pattern), text("")).may_be(kind::error))
    throw Untranslatable("the regular expression is not valid");
  return pattern;
}

std::string inline_flags(Arguments flags) {
  const auto given = flags.empty() ? 0 : term_of(flags[0]).integer().value_or(-1);
  auto bits = static_cast<std::uint64_t>(given);
  std::string letters;
  for (const auto& [bit, letter] : {std::pair{2U, 'i'}, std::pair{8U, 'm'}, std::pair{16U, 's'}}) {
    if ((bits & bit) != 0) letters += letter;
    bits &= ~std::uint64_t{bit};
  }
  if (bits != 0) throw Untranslatable("of the flags, only re.I, re.M and re.S can be translated");
  return letters.empty() ? "" : fmt::format("(?{})", letters);
}

}  // namespace

Term quoted(const Term& string) { return replaced(text(R"([][\\^$.|?*+(){}])"), string, R"(\\0)"); }

Term matches(const Term& pattern, const Term& string) {
  return call("regexp", kind::boolean, {pattern, string});
}

Term replaced(const Term& pattern, const Term& string, std::string_view replacement) {
  return call("replaceAll", kind::string, {pattern, string, text(replacement)});
}

Term pattern_of(Route& route, std::string_view function, const Object& pattern, Arguments flags) {
  auto body = route.string(term_of(pattern));
  const auto known = body.string();
  if (known) {
    body = text(in_pcre(*known));
  } else {
    route.settled(call("regexp", kind::boolean | kind::error, {body, text("")}));  // It may be no pattern.
  }
  const auto options = text(inline_flags(flags));
  if (function == "re.search") return concatenation({options, body});
  if (!known || known->contains('|')) body = concatenation({text("(?:"), body, text(")")});
  const bool is_anchored = body.string().value_or("").starts_with('^') && !options.string()->contains('m');
  return concatenation(
      {text(is_anchored ? "" : "^"), options, body, text(function == "re.match" ? "" : R"(\z)")});
}

}  // namespace glidepath::python
