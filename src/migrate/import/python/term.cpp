#include "migrate/import/python/term.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "base/classad/expression.hpp"
#include "migrate/import/python/syntax.hpp"

namespace glidepath::python {
namespace {

using Binding = Term::Binding;

constexpr std::size_t longest_text = std::size_t{64} << 10U;

std::string string_literal(std::string_view value) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  const bool is_readable = is_plain_text(value);
  std::string text = "\"";
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    if (special.contains(c)) {
      text += {'\\', letters[special.find(c)]};
    } else if (is_readable || (byte >= ' ' && byte <= '~')) {
      text += c;
    } else {
      text += fmt::format("\\{:03o}", byte);
    }
  }
  return text + '"';
}

std::string operand(const Term& term, Binding loosest) {
  return term.binding < loosest ? fmt::format("({})", term.text) : term.text;
}

Binding tighter_than(Binding binding) { return static_cast<Binding>(std::to_underlying(binding) + 1); }

std::string joined(const std::vector<Term>& terms, std::string_view separator, Binding loosest) {
  std::vector<std::string> texts;
  texts.reserve(terms.size());
  for (const auto& term : terms) texts.push_back(operand(term, loosest));
  return fmt::to_string(fmt::join(texts, separator));
}

/// Constants are folded by the library that evaluates the rest, so the two cannot disagree.
Term make(std::string text, Kinds kinds, Binding binding, const std::vector<Term>& operands) {
  if (text.size() > longest_text) throw Untranslatable("its translation is too large");
  Term term{.text = std::move(text), .kinds = kinds, .binding = binding};
  for (const auto& each : operands) {
    term.varies |= each.varies;
    term.kinds |= each.kinds & kind::error;
  }
  if (term.varies || term.may_be(kind::list)) return term;
  const auto folded = parse_ad(fmt::format("[value = {}]", term.text));
  if (!folded) throw Untranslatable("it has no form in ClassAd");
  return literal((*folded)["value"]);
}

std::vector<Term> operands_of(const Term& term, Binding binding) {
  return term.binding == binding ? term.parts : std::vector{term};
}

Term logical(Binding binding, const Term& a, const Term& b) {
  const bool deciding = binding == Binding::either;
  if (a.is(!deciding)) return b;
  if (a.constant || b.is(!deciding) || a.text == b.text) return a;
  if (b.is(deciding) && !a.may_be(kind::error)) return b;
  auto parts = operands_of(a, binding);
  const auto later = operands_of(b, binding);
  if (!deciding && later.front().implied == parts.back().text) parts.pop_back();
  parts.insert(parts.end(), later.begin(), later.end());
  if (parts.size() == 1) return parts.front();
  auto term =
      make(joined(parts, deciding ? " || " : " && ", Binding::comparison), kind::boolean, binding, parts);
  term.parts = std::move(parts);
  return term;
}

std::string_view opposite_of(std::string_view operation) {
  constexpr std::array<std::string_view, 8> pairs{"==", "!=", "<", ">=", ">", "<=", "=?=", "=!="};
  return pairs.at(static_cast<std::size_t>(std::ranges::find(pairs, operation) - pairs.begin()) ^ 1U);
}

}  // namespace

std::optional<std::string> Term::string() const {
  return constant && constant->string() ? std::optional(std::string(*constant->string())) : std::nullopt;
}

std::vector<Term> Term::clauses() const { return operands_of(*this, Binding::both); }

Term literal(const Value& value) {
  Term term{.text = value.literal(), .kinds = kind::boolean, .constant = value};
  if (value.is_undefined()) {
    term.kinds = kind::none;
  } else if (value.is_error()) {
    term.kinds = kind::error;
  } else if (value.string()) {
    term.kinds = kind::string;
    term.text = string_literal(*value.string());
  } else if (const auto number = value.number(); number && std::abs(*number) < 9e18) {
    term.kinds = value.integer() ? kind::integer : kind::real;
    if (term.text.starts_with('-')) term.binding = Binding::unary;
  } else if (!std::holds_alternative<bool>(value.variant())) {
    throw Untranslatable("a number is too large");
  }
  return term;
}

Term variable(std::string text, Kinds kinds) {
  return {.text = std::move(text), .kinds = kinds, .varies = true};
}

Term narrowed(Term term, Kinds kinds) {
  term.kinds &= kinds;
  return term;
}

Term call(std::string_view function, Kinds result, const std::vector<Term>& arguments) {
  return make(fmt::format("{}({})", function, joined(arguments, ", ", Binding::choice)), result,
              Binding::tightest, arguments);
}

Term concatenation(const std::vector<Term>& strings) {
  std::vector<Term> parts;
  for (const auto& each : strings) {
    const bool is_nested = each.binding == Binding::tightest && !each.parts.empty();
    for (const auto& part : is_nested ? each.parts : std::vector{each}) {
      if (part.string() && !parts.empty() && parts.back().string()) {
        parts.back() = text(*parts.back().string() + *part.string());
      } else if (part.string() != "") {
        parts.push_back(part);
      }
    }
  }
  if (parts.size() < 2) return parts.empty() ? text("") : parts.front();
  auto term = call("strcat", kind::string, parts);
  if (!term.constant) term.parts = std::move(parts);
  return term;
}

Term list(const std::vector<Term>& items) {
  return make(fmt::format("{{{}}}", joined(items, ", ", Binding::choice)), kind::list, Binding::tightest,
              items);
}

Term element(const Term& strings, const Term& index) {
  return make(fmt::format("{}[{}]", strings.text, index.text), kind::string, Binding::tightest,
              {strings, index});
}

Term arithmetic(const Term& a, std::string_view operation, const Term& b) {
  const auto binding = operation == "+" || operation == "-" ? Binding::sum : Binding::product;
  if (binding == Binding::sum && b.integer() == 0 && a.is_only(kind::integer)) return a;
  Kinds kinds = a.is_only(kind::real) || b.is_only(kind::real) ? kind::real : kind::integer;
  kinds |= (a.kinds | b.kinds) & kind::real;
  if (a.may_be(kind::string) || b.may_be(kind::string)) kinds |= kind::error;
  return make(fmt::format("{} {} {}", operand(a, binding), operation, operand(b, tighter_than(binding))),
              kinds, binding, {a, b});
}

Term comparison(const Term& a, std::string_view operation, const Term& b) {
  const auto spelt = [&](std::string_view word) {
    return fmt::format("{} {} {}", operand(a, Binding::sum), word, operand(b, Binding::sum));
  };
  auto term = make(spelt(operation), kind::boolean, Binding::comparison, {a, b});
  if (term.constant) return term;
  term.opposite = spelt(opposite_of(operation));
  if (operation == "=?=") {
    if (!a.may_be(b.kinds)) return flag(false);
    if (b.kinds == kind::none) return is(kind::none, a);
    if (b.constant) term.implied = fmt::format("!isUndefined({})", a.text);
    return narrowed(std::move(term), kind::boolean);
  }
  const auto differ = [](const Term& x, const Term& y) {
    return x.may_be(kind::string) && y.may_be(kind::number);
  };
  if (differ(a, b) || differ(b, a)) term.kinds |= kind::error;
  return term;
}

Term is(Kinds kinds, const Term& term) {
  constexpr std::array tests{std::pair{kind::none, "isUndefined"}, std::pair{kind::string, "isString"},
                             std::pair{kind::integer, "isInteger"}, std::pair{kind::real, "isReal"},
                             std::pair{kind::boolean, "isBoolean"}};
  if (term.may_be(kinds) && term.is_only(kinds)) return flag(true);
  auto result = flag(false);
  for (const auto& [each, function] : tests) {
    if (term.may_be(kinds & each))
      result = result || narrowed(call(function, kind::boolean, {term}), kind::boolean);
  }
  return result;
}

Term operator&&(const Term& a, const Term& b) { return logical(Binding::both, a, b); }
Term operator||(const Term& a, const Term& b) { return logical(Binding::either, a, b); }

Term operator!(const Term& a) {
  if (a.constant) return a.is(true) || a.is(false) ? flag(a.is(false)) : failure();
  if (a.binding == Binding::unary) return a.parts.front();
  if (a.binding == Binding::comparison) {
    auto term = a;
    std::swap(term.text, term.opposite);
    term.implied.clear();
    return term;
  }
  if (a.binding == Binding::both || a.binding == Binding::either) {
    auto term = flag(a.binding == Binding::either);
    for (const auto& part : a.parts) term = a.binding == Binding::both ? term || !part : term && !part;
    return narrowed(std::move(term), a.kinds);
  }
  auto term = make("!" + operand(a, Binding::tightest), kind::boolean, Binding::unary, {a});
  term.parts = {a};
  return term;
}

Term choice(const Term& condition, const Term& then, const Term& otherwise) {
  if (condition.is(true)) return then;
  if (condition.is(false)) return otherwise;
  if (then.text == otherwise.text && !condition.may_be(kind::error)) {
    auto term = then;
    term.kinds |= otherwise.kinds;
    return term;
  }
  if (then.is_only(kind::boolean) && otherwise.is_only(kind::boolean)) {
    if (then.is(true)) return condition || otherwise;
    if (otherwise.is(false)) return condition && then;
    if (then.is(false)) return !condition && otherwise;
    if (otherwise.is(true)) return !condition || then;
  }
  if (condition.binding == Binding::unary) return choice(!condition, otherwise, then);
  const auto kinds = then.kinds | otherwise.kinds;
  // The precedence of ?: differs between HTCondor's releases, so it always gets its own brackets.
  if (condition.text == fmt::format("isUndefined({})", otherwise.text)) {
    return make(
        fmt::format("{} ?: {}", operand(otherwise, Binding::tightest), operand(then, Binding::tightest)),
        kinds, Binding::choice, {then, otherwise});
  }
  return make(fmt::format("{} ? {} : {}", operand(condition, Binding::either), operand(then, Binding::either),
                          operand(otherwise, Binding::either)),
              kinds, Binding::choice, {condition, then, otherwise});
}

}  // namespace glidepath::python
