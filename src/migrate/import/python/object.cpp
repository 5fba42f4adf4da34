#include "migrate/import/python/object.hpp"

#include <fmt/format.h>

namespace glidepath::python {

using Form = Object::Form;

std::optional<Term> as_term(const Object& object) {
  if (object.is(Form::scalar)) return object.term;
  if (!object.is(Form::choice)) return std::nullopt;
  const auto then = as_term(object.items[0]);
  const auto otherwise = as_term(object.items[1]);
  return then && otherwise ? std::optional(choice(object.term, *then, *otherwise)) : std::nullopt;
}

Term term_of(const Object& object) {
  if (auto term = as_term(object)) return *std::move(term);
  throw Untranslatable("only a number, a string or None can be translated in this place");
}

void Route::assume(const Term& condition) {
  for (const auto& clause : condition.clauses()) {
    facts_.insert(clause.text);
    if (!clause.implied.empty()) facts_.insert(clause.implied);
    if (clause.binding == Term::Binding::either && clause.parts.size() == 2 &&
        clause.parts[1].text == "error")
      assume(clause.parts[0]);
  }
}

bool Route::knows(const std::string& condition) const {
  return facts_.contains(condition) || (outer_ != nullptr && outer_->knows(condition));
}

Term Route::decided(const Term& condition) const {
  if (condition.constant) return condition;
  if (knows(condition.text)) return flag(true);
  return knows((!condition).text) ? flag(false) : condition;
}

void Route::require(const Term& condition) {
  for (const auto& clause : condition.clauses()) {
    guards_ = guards_ && decided(clause);
    assume(clause);
  }
}

Term Route::known(Term term) const {
  if (knows(fmt::format("isString({})", term.text))) return narrowed(std::move(term), kind::string);
  if (knows(fmt::format("!isUndefined({})", term.text))) term.kinds &= ~kind::none;
  if (knows(fmt::format("!isError({})", term.text))) term.kinds &= ~kind::error;
  return term;
}

Term Route::present(const Term& term) {
  require(!is(kind::none, known(term)));
  return narrowed(known(term), ~kind::none);
}

Term Route::string(const Term& term) {
  const auto there = present(settled(term));
  insist(is(kind::string, there));
  return there.may_be(kind::string) ? narrowed(there, kind::string) : text("");
}

Term Route::settled(const Term& term) {
  if (!known(term).may_be(kind::error)) return known(term);
  insist(!narrowed(call("isError", kind::boolean, {term}), kind::boolean));
  // Past a guard that always fails, any value will do.
  return term.constant ? flag(false) : narrowed(known(term), ~kind::error);
}

Object Route::settled(Object object) {
  if (object.is(Form::scalar)) object.term = settled(object.term);
  return object;
}

Object Route::branch(const Term& condition, const Step& then, const Step& otherwise) {
  auto test = decided(condition);
  if (test.constant) return settled(test).is(true) ? then(*this) : otherwise(*this);

  Route left(*this, test);
  Route right(*this, !test);
  std::vector sides{then(left), otherwise(right)};
  const bool is_logical = std::ranges::all_of(
      sides, [](const Object& side) { return side.is(Form::scalar) && side.term.is_only(kind::boolean); });
  if (!is_logical) {
    // A choice holds no error, so that its users need not look for one.
    test = settled(test);
    sides = {left.settled(sides[0]), right.settled(sides[1])};
  }
  if (!left.guards_.is(true) || !right.guards_.is(true)) require(choice(test, left.guards_, right.guards_));
  if (is_logical) return scalar(choice(test, sides[0].term, sides[1].term));
  return {.form = Form::choice, .term = test, .items = std::move(sides)};
}

Object Route::across(const Object& object, const Operation& operation) {
  if (const auto term = as_term(object)) return operation(*this, scalar(known(*term)));
  if (!object.is(Form::choice)) return operation(*this, object);
  return branch(
      object.term, [&](Route& route) { return route.across(object.items[0], operation); },
      [&](Route& route) { return route.across(object.items[1], operation); });
}

Object Route::apart(const Object& object, const Operation& operation) {
  if (!object.is(Form::choice)) return across(object, operation);
  return branch(
      object.term, [&](Route& route) { return route.apart(object.items[0], operation); },
      [&](Route& route) { return route.apart(object.items[1], operation); });
}

}  // namespace glidepath::python
