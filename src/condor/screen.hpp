#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "base/classad/untrusted.hpp"
#include "model/failure.hpp"

namespace glidepath::condor {

/// Constraints by which a daemon tells from their text alone whether an ad's attributes are safe to ask for.
///
/// Asking is not harmless. To send or to group by an attribute, a daemon follows every reference in it,
/// however often it meets the same one, and evaluates whatever stands before a dot. It goes on when its
/// client has gone. Only `unparse` does neither. So every query that names a stranger's attribute has a
/// screen in its constraint, which leaves no moment between the test and the use.
class Screen {
 public:
  using Attributes = std::span<const std::string>;
  enum class For : std::uint8_t { schedd, collector };

  explicit Screen(For daemon) : daemon_(daemon) {}

  /// A dearer one for the second try, in case an ad that passed this one caused the failure.
  [[nodiscard]] Screen after(const Failure& failure) const;
  [[nodiscard]] bool is_second_try() const { return checks_syntax_; }

  /// The daemon can send them, and a tool evaluate them.
  [[nodiscard]] std::string can_evaluate(Attributes attributes) const;

  /// The daemon can send them. They may call any function.
  [[nodiscard]] std::string can_send(Attributes attributes) const;

  /// A schedd can send them, and group by them. Their strings may have dots and brackets, as in Requirements.
  [[nodiscard]] std::string can_group_by(Attributes attributes) const;

  /// They, or what they read, are so long that even screening them takes time.
  [[nodiscard]] static std::string is_oversized(Attributes attributes);

 private:
  /// What may stand in an attribute's text.
  struct Grammar {
    std::string names;  // A pattern that finds those that it reads.
    std::string fit;    // A test of each.
    std::size_t longest_lookup;
  };

  [[nodiscard]] Grammar only(std::string_view allowed) const;
  [[nodiscard]] std::string passes(Attributes attributes, const Grammar& grammar,
                                   std::string_view condition) const;

  For daemon_;
  std::size_t longest_ = longest_value - 1;
  bool checks_syntax_ = false;
};

}  // namespace glidepath::condor
