#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/classad/value.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace classad {
class ClassAd;
class ExprTree;
}  // namespace classad

namespace glidepath {

using AttributeNames = std::set<std::string, LessIgnoringCase>;

/// What an expression said. `undefined` is a plain `no`; a string or a list is an `error`.
enum class Verdict : std::uint8_t { no, yes, error };

/// An ad in libclassad's form, made once to be evaluated many times. For one thread at a time.
class Operand {
 public:
  explicit Operand(const Ad& ad);

 private:
  friend class Expression;
  friend class Matcher;
  std::shared_ptr<classad::ClassAd> ad_;
};

/// A parsed ClassAd expression, immutable and cheap to copy.
class Expression {
 public:
  /// Which attributes an expression reads: bare or `MY.x`, `job.x`, `entry.x`, `slot.x` and `TARGET.x`.
  struct References {
    AttributeNames own, job, entry, slot, target;
    bool clock = false;   // time() or CurrentTime.
    bool varies = false;  // The same attributes may give another result: that, random() or the time of day.
  };

  /// The outermost operation, parentheses aside.
  struct Outline {
    std::string operation;  // `&&`, `||`, `!`, `?:` or a function's name in lower case. Empty for all else.
    std::vector<Expression> operands;  // All of them, in a chain of `&&` or of `||`.
  };

  /// Refuses unknown functions, the forms that hide which attributes they read, and very deep nesting.
  static Result<Expression> parse(std::string_view text);
  static Expression constant(bool value);

  /// Both must hold.
  friend Expression operator&&(const Expression& a, const Expression& b);

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const References& references() const;

  [[nodiscard]] Outline outline() const;

  /// The same, with the clock stopped at `now`.
  [[nodiscard]] Expression at(UnixTime now) const;

  /// The operands of the outermost `&&`s. Any one that says no decides the whole.
  [[nodiscard]] std::vector<Expression> clauses() const;

  [[nodiscard]] Verdict test(const Operand& ad) const;
  [[nodiscard]] Verdict test(const Ad& ad) const { return test(Operand(ad)); }

  /// `entry.X` names the ad's attributes too.
  [[nodiscard]] Value evaluate(const Ad& ad) const;

 private:
  friend class Matcher;
  struct Parsed;
  explicit Expression(std::shared_ptr<const Parsed> parsed) : parsed_(std::move(parsed)) {}
  [[nodiscard]] Expression part(const classad::ExprTree& tree) const;

  std::shared_ptr<const Parsed> parsed_;
};

/// Evaluates expressions over `job` and `entry`, which `slot` names too. For one thread at a time.
class Matcher {
 public:
  Matcher();
  Verdict test(const Expression& match, const Operand& job, const Operand& entry);

  /// Nothing for `undefined`.
  std::optional<Verdict> test_strictly(const Expression& match, const Operand& job, const Operand& entry);

  Value evaluate(const Expression& expression, const Operand& job, const Operand& entry);

 private:
  template <class Read>
  auto with_scope(const Operand& job, const Operand& entry, Read read);

  std::shared_ptr<classad::ClassAd> scope_;
  classad::ClassAd* job_;    // Owned by scope_.
  classad::ClassAd* entry_;  // Likewise.
  classad::ClassAd* slot_;   // Likewise.
};

/// Reads `[a = 1; b = a + 1]` and evaluates each attribute. Not for what a stranger wrote.
Result<Ad> parse_ad(std::string_view text);

}  // namespace glidepath
