#include <fmt/format.h>

#include <algorithm>

#include "migrate/import/python/library.hpp"

namespace glidepath::python {
namespace {

Term size_of(const Term& string) { return call("size", kind::integer, {string}); }

std::string constant_string(const Object& object) {
  const auto value = term_of(object).string();
  if (!value || value->empty()) throw Untranslatable("the argument must be a constant string, and not empty");
  return *value;
}

Term has_affix(Route& route, const Term& self, bool at_start, const Object& affix) {
  if (affix.is(Object::Form::sequence) && affix.word == "tuple") {
    return some(route, affix.items, [&](Route& here, const Object& each) {
      return has_affix(here, self, at_start, scalar(term_of(each)));
    });
  }
  const auto wanted = route.string(term_of(affix));
  const auto size = size_of(wanted);
  if (at_start) return comparison(call("substr", kind::string, {self, integer(0), size}), "=?=", wanted);
  return comparison(size, "==", integer(0)) ||
         comparison(call("substr", kind::string, {self, arithmetic(integer(0), "-", size)}), "=?=", wanted);
}

Term stripped(const Term& self, const std::string& method, Arguments arguments) {
  std::string characters;
  for (const char c : arguments.empty() ? "" : constant_string(arguments[0])) {
    if (std::string_view(R"(\]^-[)").contains(c)) characters += '\\';
    characters += c;
  }
  const auto run = arguments.empty() ? R"(\s+)" : fmt::format("[{}]+", characters);
  const auto left = "^" + run;
  const auto right = run + R"(\z)";
  if (method == "strip") return replaced(text(left + "|" + right), self, "");
  return replaced(text(method == "lstrip" ? left : right), self, "");
}

Term position(const Term& self, const Term& wanted) {
  const auto from_there = concatenation({text("(?s)"), quoted(wanted), text(".*")});
  return choice(matches(quoted(wanted), self),
                size_of(call("replace", kind::string, {from_there, self, text("")})), integer(-1));
}

}  // namespace

Object string_method(Route& route, const Term& self, const std::string& method, Arguments arguments) {
  const auto takes = [&](std::string_view names, std::size_t least, std::size_t most) {
    return std::ranges::contains(split(names, " "), method) && arguments.size() >= least &&
           arguments.size() <= most;
  };
  if (takes("lower upper", 0, 0))
    return scalar(call(method == "lower" ? "toLower" : "toUpper", kind::string, {self}));
  if (takes("strip lstrip rstrip", 0, 1)) return scalar(stripped(self, method, arguments));
  if (takes("startswith endswith", 1, 1))
    return scalar(has_affix(route, self, method == "startswith", arguments[0]));
  if (takes("isdigit", 0, 0)) return scalar(matches(text(R"(^\d+\z)"), self));
  if (takes("find", 1, 1)) return scalar(position(self, route.string(term_of(arguments[0]))));
  if (takes("split", 0, 1)) {
    const bool on_blanks = arguments.empty() || term_of(arguments[0]).kinds == kind::none;
    return split_string(self, on_blanks ? std::nullopt : std::optional(constant_string(arguments[0])));
  }
  if (takes("replace", 2, 2)) {
    if (const auto with = term_of(arguments[1]).string(); with && !with->contains('\\'))
      return scalar(replaced(quoted(text(constant_string(arguments[0]))), self, *with));
  }
  throw Untranslatable(fmt::format("no translation for this use of .{}()", method));
}

Term slice(Route& route, const Term& self, const Term& from, const Term& to) {
  const auto is_bound = [](const Term& bound) {
    return bound.kinds == kind::none || (bound.integer() > -1'000'000 && bound.integer() < 1'000'000);
  };
  const auto start = from.integer().value_or(0);
  if (!is_bound(from) || !is_bound(to) || (start < 0 && to.integer()))
    throw Untranslatable("no translation for a slice with these bounds");
  auto part = route.string(self);
  if (to.integer()) part = call("substr", kind::string, {part, integer(0), to});
  return start == 0 ? part : call("substr", kind::string, {part, from});
}

}  // namespace glidepath::python
