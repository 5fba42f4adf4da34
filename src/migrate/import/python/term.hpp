#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/classad/value.hpp"

namespace glidepath::python {

/// A set of the things that an expression may evaluate to. Python's None is ClassAd's undefined.
using Kinds = unsigned;
namespace kind {
inline constexpr Kinds none = 1U, boolean = 2U, integer = 4U, real = 8U, string = 16U, list = 32U,
                       error = 64U;
inline constexpr Kinds number = boolean | integer | real;
}  // namespace kind

/// A ClassAd expression under construction. The functions that build one drop whatever its operands'
/// kinds make needless, so a translation can state the general case and still print the simple one.
struct Term {
  enum class Binding : std::uint8_t { choice, either, both, comparison, sum, product, unary, tightest };

  std::string text;
  Kinds kinds = 0;
  Binding binding = Binding::tightest;
  bool varies = false;  // Whether it reads an attribute or the clock.
  std::optional<Value> constant{};
  std::vector<Term> parts{};  // The operands of &&, ||, ! or strcat.
  std::string opposite{};     // The text of a comparison's negation.
  std::string implied{};      // The text of a condition that holds whenever this one does.

  [[nodiscard]] bool may_be(Kinds any) const { return (kinds & any) != 0; }

  /// Whether it is one of these, unless it is an error.
  [[nodiscard]] bool is_only(Kinds these) const { return (kinds & ~(these | kind::error)) == 0; }

  [[nodiscard]] std::optional<std::int64_t> integer() const {
    return constant ? constant->integer() : std::nullopt;
  }
  [[nodiscard]] std::optional<std::string> string() const;
  [[nodiscard]] bool is(bool flag) const { return constant == Value(flag); }

  /// The operands of its outermost &&s, or itself.
  [[nodiscard]] std::vector<Term> clauses() const;
};

Term literal(const Value& value);
inline Term flag(bool value) { return literal(value); }
inline Term integer(std::int64_t value) { return literal(value); }
inline Term text(std::string_view value) { return literal(std::string(value)); }
inline Term failure() { return literal(Value::Error{}); }

/// An attribute, or the clock.
Term variable(std::string text, Kinds kinds);

/// The same expression, where a guard has ruled out all other kinds.
Term narrowed(Term term, Kinds kinds);

/// A function that passes on an error in any argument.
Term call(std::string_view function, Kinds result, const std::vector<Term>& arguments);
Term concatenation(const std::vector<Term>& strings);
Term list(const std::vector<Term>& items);
Term element(const Term& strings, const Term& index);
Term arithmetic(const Term& a, std::string_view operation, const Term& b);
Term comparison(const Term& a, std::string_view operation, const Term& b);

/// Whether the term is of one of these kinds. Says nothing reliable about an error.
Term is(Kinds kinds, const Term& term);

// An error on the left is the result, as an exception is in Python. No operand may be undefined.
Term operator&&(const Term& a, const Term& b);
Term operator||(const Term& a, const Term& b);
Term operator!(const Term& a);
Term choice(const Term& condition, const Term& then, const Term& otherwise);

}  // namespace glidepath::python
