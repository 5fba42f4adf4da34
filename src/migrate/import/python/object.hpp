#pragma once

#include <functional>
#include <set>

#include "migrate/import/python/syntax.hpp"
#include "migrate/import/python/term.hpp"

namespace glidepath::python {

/// What is known of a Python value before any job or entry is.
struct Object {
  enum class Form : std::uint8_t {
    scalar,      // term
    choice,      // items[0] if term, else items[1]
    sequence,    // items, written out
    dictionary,  // items: each key, then its value
    pieces,      // A split string. The term has `word` before and after every piece, as in ",a,b,"
    overlap,     // What the sets items[0] and items[1] have in common
    ad,          // The attributes whose names start with `word`, such as "job."
    name,        // A module, function or type, such as "re.match"
    match,       // What re.match returns
  };
  Form form = Form::scalar;
  Term term = literal({});
  std::vector<Object> items{};
  std::string word{};
  bool is_set = false;
  bool never_empty = false;
  std::optional<Term> plain_split{};  // A shorter way to the pieces, which may lose empty ones.

  [[nodiscard]] bool is(Form which) const { return form == which; }
  [[nodiscard]] bool is_collection() const {
    return is(Form::sequence) || is(Form::pieces) || is(Form::overlap);
  }
};

inline Object scalar(Term term) { return {.term = std::move(term)}; }

/// The object as one expression, if it is a scalar or a choice between scalars.
std::optional<Term> as_term(const Object& object);

/// The same, or Untranslatable.
Term term_of(const Object& object);

/// One way through an expression, with the guards that keep Python from raising an exception on it.
/// A term means what Python meant only where all the guards before it hold. A guard against a missing
/// attribute is false when it fails, and any other is an error.
class Route {
 public:
  using Step = std::function<Object(Route&)>;
  using Operation = std::function<Object(Route&, const Object&)>;

  Route() = default;

  /// Goes on from `outer`, which must outlive this, in the case that `condition` holds.
  Route(const Route& outer, const Term& condition) : outer_(&outer) { assume(condition); }

  [[nodiscard]] const Term& guards() const { return guards_; }

  /// For where Python raises KeyError, or stumbles over None.
  void require(const Term& condition);

  /// For where it raises anything else.
  void insist(const Term& condition) { require(decided(condition) || failure()); }

  /// The term, with what is known here of its kind.
  [[nodiscard]] Term known(Term term) const;

  // Each guards against the other cases.
  Term present(const Term& term);
  Term string(const Term& term);

  /// Turns an error in the term into a failing guard, before an operator that would swallow it.
  Term settled(const Term& term);
  Object settled(Object object);

  /// `then if condition else otherwise`, where only the side taken can raise.
  Object branch(const Term& condition, const Step& then, const Step& otherwise);

  /// Applies `operation` to each thing that the object may be, taking scalars together.
  Object across(const Object& object, const Operation& operation);

  /// The same with every side of a choice by itself.
  Object apart(const Object& object, const Operation& operation);

 private:
  void assume(const Term& condition);
  [[nodiscard]] bool knows(const std::string& condition) const;
  [[nodiscard]] Term decided(const Term& condition) const;

  const Route* outer_ = nullptr;
  std::set<std::string> facts_;
  Term guards_ = flag(true);
};

}  // namespace glidepath::python
