#include <fmt/format.h>

#include <map>

#include "migrate/import/python/library.hpp"

namespace glidepath::python {
namespace {

using Form = Object::Form;

[[noreturn]] void refuse(std::string_view name) {
  throw Untranslatable(fmt::format("no translation for this use of {}()", name));
}

/// int() or float(). ClassAd's own would read "8 cores" as 8.
Object to_number(Route& route, const Object& object, bool whole) {
  const auto syntax =
      text(whole ? R"(^\s*[-+]?\d+\s*$)" : R"(^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$)");
  const auto kinds = whole ? kind::integer : kind::real;
  return route.apart(object, [&](Route& here, const Object& each) {
    const auto value = here.present(term_of(each));
    if (value.is_only(kinds)) return scalar(value);
    if (value.may_be(kind::string)) here.insist(!comparison(matches(syntax, value), "=?=", flag(false)));
    return scalar(call(whole ? "int" : "real", kinds, {value}));
  });
}

Term absolute(const Term& number) {
  return choice(comparison(number, "<", integer(0)), arithmetic(integer(0), "-", number),
                arithmetic(number, "+", integer(0)));
}

/// To six decimals. ClassAd's own form is 2.500000000000000E+00.
Term real_as_string(const Term& real) {
  const auto millionths = call("round", kind::integer, {arithmetic(absolute(real), "*", integer(1'000'000))});
  const auto digits = call("strcat", kind::string, {text("000000"), millionths});
  return concatenation({choice(comparison(real, "<", integer(0)), text("-"), text("")),
                        replaced(text(R"(^0*(\d+)(?=\d{6}$)(\d+?)0*$)"), digits, R"(\1.\2)")});
}

Object to_string(Route& route, const Object& object) {
  return route.apart(object, [](Route& here, const Object& each) {
    const auto value = here.settled(term_of(each));
    auto result = value.is_only(kind::string) ? value : call("string", kind::string, {value});
    if (value.may_be(kind::real))
      result = choice(is(kind::real, value), real_as_string(narrowed(value, kind::real)), result);
    if (value.may_be(kind::boolean)) {
      const auto word = choice(narrowed(value, kind::boolean), text("True"), text("False"));
      result = choice(is(kind::boolean, value), word, result);
    }
    return scalar(choice(is(kind::none, value), text("None"), result));
  });
}

Object extreme(Route& route, const std::string& function, Arguments arguments) {
  if (arguments.size() == 1 && arguments[0].is(Form::sequence)) {
    arguments = arguments[0].items;
  } else if (arguments.size() == 1) {
    refuse(function);
  }
  if (arguments.empty()) refuse(function);
  auto best = term_of(arguments[0]);
  for (const auto& each : arguments.subspan(1)) {
    const auto is_better = compare(route, each, function == "min" ? "<" : ">", scalar(best));
    best = choice(is_better, route.present(term_of(each)), route.present(best));
  }
  return scalar(best);
}

Kinds kinds_of_type(const Object& type) {
  static const std::map<std::string, Kinds> types{{"bool", kind::boolean},
                                                  {"int", kind::boolean | kind::integer},
                                                  {"float", kind::real},
                                                  {"str", kind::string},
                                                  {"list", 0},
                                                  {"tuple", 0},
                                                  {"set", 0},
                                                  {"dict", 0}};
  if (type.is(Form::name) && types.contains(type.word)) return types.at(type.word);
  if (!type.is(Form::sequence) || type.word != "tuple") refuse("isinstance");
  Kinds kinds = 0;
  for (const auto& each : type.items) kinds |= kinds_of_type(each);
  return kinds;
}

Object as_collection(Route& route, const std::string& type, const Object& object) {
  return route.across(object, [&](Route&, Object each) {
    const bool to_set = type.ends_with("set");
    if (!each.is_collection() || (each.is_set && !to_set)) refuse(type);
    each.is_set = to_set;
    if (each.is(Form::sequence)) each.word = type;
    return each;
  });
}

Object rounded(Route& route, const std::string& function, const Object& object) {
  const auto value = route.present(term_of(object));
  // Times one, since ClassAd would round a string too.
  const auto number = value.is_only(kind::number) ? value : arithmetic(value, "*", integer(1));
  return scalar(call(function == "math.ceil" ? "ceiling"
                     : function == "round"   ? "round"
                                             : "floor",
                     kind::integer, {number}));
}

Object unary_function(Route& route, const std::string& function, const Object& argument) {
  if (function == "int" || function == "float") return to_number(route, argument, function == "int");
  if (function == "str") return to_string(route, argument);
  if (function == "bool") return scalar(truth(route, argument));
  if (function == "len") return scalar(length(route, argument));
  if (function == "abs") return scalar(absolute(route.present(term_of(argument))));
  if (function == "round" || function == "math.floor" || function == "math.ceil")
    return rounded(route, function, argument);
  if (function == "list" || function == "tuple" || function == "set" || function == "frozenset")
    return as_collection(route, function, argument);
  if (function == "re.escape") return scalar(quoted(route.string(term_of(argument))));
  if (const auto module = term_of(argument).string(); function == "__import__" && module)
    return {.form = Form::name, .word = *module};
  refuse(function);
}

Object search(Route& route, const std::string& function, Arguments arguments) {
  const auto pattern = pattern_of(route, function, arguments[0], arguments.subspan(2));
  return route.branch(
      matches(pattern, route.string(term_of(arguments[1]))),
      [](Route&) { return Object{.form = Form::match}; }, [](Route&) { return Object{}; });
}

Object set_method(Route& route, const Object& self, const std::string& method, const Object& argument) {
  return route.across(as_collection(route, "set", argument), [&](Route& here, const Object& other) {
    if (method == "intersection") return operate(here, self, "&", other);
    if (method == "isdisjoint") return scalar(!has_item(here, self, true, other));
    if (method != "issubset" && method != "issuperset") refuse("." + method);
    return scalar(compare(here, self, method == "issubset" ? "<=" : ">=", other));
  });
}

Object dictionary_method(Route& route, const Object& self, const std::string& method, Arguments arguments) {
  if (method == "keys" && arguments.empty()) return self;
  if (method == "has_key" && arguments.size() == 1) return scalar(contains(route, self, arguments[0]));
  if (method != "get" || arguments.empty() || arguments.size() > 2) refuse("." + method);
  const auto fallback = arguments.size() == 2 ? route.settled(arguments[1]) : Object{};
  return lookup(route, self, route.settled(arguments[0]), &fallback);
}

}  // namespace

Object call_function(Route& route, const std::string& function, Arguments arguments) {
  const auto count = arguments.size();
  if (function == "min" || function == "max") return extreme(route, function, arguments);
  if (count == 1) return unary_function(route, function, arguments[0]);
  if (count == 0 && function == "time.time") return scalar(variable("real(time())", kind::real));
  if (count == 0 && function == "set") return {.form = Form::sequence, .word = "set", .is_set = true};
  if (count == 2 && function == "isinstance")
    return scalar(is(kinds_of_type(arguments[1]), route.settled(term_of(arguments[0]))));
  if ((count == 2 || count == 3) &&
      (function == "re.match" || function == "re.search" || function == "re.fullmatch"))
    return search(route, function, arguments);
  refuse(function);
}

Object call_method(Route& route, const Object& self, const std::string& method, Arguments arguments) {
  return route.across(self, [&](Route& here, const Object& each) {
    if (each.is(Form::ad) || each.is(Form::dictionary))
      return dictionary_method(here, each, method, arguments);
    if (each.is_set && arguments.size() == 1) return set_method(here, each, method, arguments[0]);
    if (!each.is(Form::scalar)) refuse("." + method);
    return string_method(here, here.string(each.term), method, arguments);
  });
}

}  // namespace glidepath::python
