#include <fmt/format.h>

#include "migrate/import/python/library.hpp"

namespace glidepath::python {
namespace {

using Form = Object::Form;

Term scalar_truth(Term value) {
  if (value.is_only(kind::none) && !value.may_be(kind::error)) return flag(false);
  if (value.may_be(kind::none)) {
    const auto there = narrowed(value, ~kind::none);
    const auto nothing = there.is_only(kind::string) ? text("") : flag(false);
    value = choice(is(kind::none, value), nothing, there);
  }
  if (value.is_only(kind::boolean)) return value;
  if (value.is_only(kind::number)) return comparison(value, "!=", integer(0));
  if (value.is_only(kind::string)) return comparison(value, "!=", text(""));
  return !call("member", kind::boolean, {value, list({integer(0), text("")})});
}

// In ClassAd, == ignores case and fails on mixed types, while =?= tells 1 from 1.0 and true.
Term scalars_equal(Route& route, const Term& left, const Term& right) {
  if (left.is_only(kind::number) && right.is_only(kind::number)) return comparison(left, "==", right);
  const auto a = route.settled(left);
  const auto b = route.settled(right);
  if (a.constant && !b.constant) return scalars_equal(route, b, a);
  auto identical = comparison(a, "=?=", b);
  if (!a.may_be(kind::number) || !b.may_be(kind::number)) return identical;
  auto alike = comparison(comparison(a, "==", b), "=?=", flag(true));
  if (a.is_only(kind::number) || b.is_only(kind::number)) return alike;
  return identical || (!is(kind::string, a) && alike);
}

bool is_empty_set(const Object& object) {
  return object.is(Form::sequence) && object.is_set && object.items.empty();
}

Term objects_equal(Route& route, const Object& a, const Object& b) {
  if (a.is(Form::scalar) && b.is(Form::scalar)) return scalars_equal(route, a.term, b.term);
  if (b.is(Form::scalar) && (a.is_collection() || a.is(Form::match))) {
    route.settled(b.term);
    return flag(false);
  }
  if (a.is(Form::scalar)) return objects_equal(route, b, a);
  if (a.is_set && is_empty_set(b)) return !truth(route, a);
  throw Untranslatable("no translation for comparing these two");
}

Term ordered(Route& route, const Object& left, std::string_view operation, const Object& right) {
  if (left.is_set && right.is_set && operation.ends_with('='))
    return operation == "<=" ? !has_item(route, left, false, right) : !has_item(route, right, false, left);
  const auto a = route.present(term_of(left));
  const auto b = route.present(term_of(right));
  return choice(is(kind::string, a) && is(kind::string, b),
                comparison(call("strcmp", kind::integer, {a, b}), operation, integer(0)),
                comparison(a, operation, b));
}

Term quotient(Route& route, const Term& a, const Term& b) {
  route.insist(comparison(b, "!=", integer(0)));
  const auto as_real = [](const Term& term) {
    return term.is_only(kind::real) ? term : arithmetic(term, "*", literal(1.0));
  };
  return b.constant ? arithmetic(a, "/", as_real(b)) : arithmetic(as_real(a), "/", b);
}

Term calculate(Route& route, const Term& a, std::string_view operation, const Term& b) {
  const auto floor_quotient = [&] { return call("floor", kind::integer, {quotient(route, a, b)}); };
  const auto is_text = [](const Term& term) {
    return term.may_be(kind::string) && term.is_only(kind::string);
  };
  if (operation == "+") {
    if (is_text(a) || is_text(b)) return concatenation({route.string(a), route.string(b)});
    return choice(is(kind::string, a) && is(kind::string, b), call("strcat", kind::string, {a, b}),
                  arithmetic(a, "+", b));
  }
  if ((operation == "*" && (is_text(a) || is_text(b))) || (operation == "%" && is_text(a)))
    throw Untranslatable("no translation for repeating or formatting a string");
  if (operation == "-" || operation == "*") return arithmetic(a, operation, b);
  if (operation == "/") return quotient(route, a, b);
  if (operation == "//") return floor_quotient();
  if (operation == "%") return arithmetic(a, "-", arithmetic(b, "*", floor_quotient()));
  if (operation == "**" && b.integer() >= 0 && b.integer() <= 64) {
    const auto base = arithmetic(a, "*", integer(1));  // pow() would take a string, and make true a real.
    return call("pow", base.kinds, {base, b});
  }
  if (operation == "|" && a.integer() >= 0 && b.integer() >= 0) {
    return integer(static_cast<std::int64_t>(static_cast<std::uint64_t>(*a.integer()) |
                                             static_cast<std::uint64_t>(*b.integer())));
  }
  throw Untranslatable(fmt::format("no translation for this use of {}", operation));
}

}  // namespace

Term some(Route& route, Arguments items, const std::function<Term(Route&, const Object&)>& test) {
  if (items.size() < 2) return items.empty() ? flag(false) : test(route, items.front());
  const auto half = items.size() / 2;  // So that a long list needs no deep stack.
  return term_of(route.branch(
      some(route, items.first(half), test), [](Route&) { return scalar(flag(true)); },
      [&](Route& rest) { return scalar(some(rest, items.subspan(half), test)); }));
}

Term truth(Route& route, const Object& object) {
  return term_of(route.across(object, [](Route& here, const Object& each) {
    switch (each.form) {
      case Form::scalar: return scalar(scalar_truth(each.term));
      case Form::sequence:
      case Form::dictionary: return scalar(flag(!each.items.empty()));
      case Form::pieces:
        return scalar(flag(each.never_empty) || comparison(each.term, "!=", text(each.word)));
      case Form::overlap: return scalar(has_item(here, each.items[0], true, each.items[1]));
      case Form::match: return scalar(flag(true));
      default: throw Untranslatable("no translation for the truth of this");
    }
  }));
}

Term equal(Route& route, const Object& a, const Object& b) {
  const auto with_b = [&](Route& outer, const Object& left) {
    return outer.across(
        b, [&](Route& inner, const Object& right) { return scalar(objects_equal(inner, left, right)); });
  };
  // Against a constant, a default such as that of job.get("Site", "any") is decided here and now.
  return term_of(b.is(Form::scalar) && b.term.constant ? route.apart(a, with_b) : route.across(a, with_b));
}

Term compare(Route& route, const Object& a, std::string_view operation, const Object& b) {
  if (operation == "==") return equal(route, a, b);
  if (operation == "!=") return !equal(route, a, b);
  if (operation == "in") return contains(route, b, a);
  if (operation == "not in") return !contains(route, b, a);
  if (operation == "is not") return !compare(route, a, "is", b);
  if (operation != "is") return ordered(route, a, operation, b);

  if (!b.is(Form::scalar) || !b.term.constant || !b.term.is_only(kind::none | kind::boolean))
    throw Untranslatable("`is` can be translated only before None, True or False");
  const auto singleton = route.settled(b.term);
  return term_of(route.apart(a, [&](Route& here, const Object& each) {
    return scalar(each.is(Form::scalar) ? comparison(here.settled(each.term), "=?=", singleton)
                                        : flag(false));
  }));
}

Object operate(Route& route, const Object& a, std::string_view operation, const Object& b) {
  if (operation == "&" && a.is_set && b.is_set && !a.is(Form::overlap) && !b.is(Form::overlap))
    return {.form = Form::overlap, .items = {a, b}, .is_set = true};
  const auto left = route.present(term_of(a));
  return scalar(calculate(route, left, operation, route.present(term_of(b))));
}

}  // namespace glidepath::python
