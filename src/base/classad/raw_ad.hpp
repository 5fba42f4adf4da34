#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/classad/expression.hpp"

/// Ads as their authors wrote them, for matchmaking. Any thread may share one.
namespace glidepath {

/// A call of no known function, so whatever depends on it is unknown.
constexpr std::string_view unknown_expression = "unknown()";

/// One unevaluated attribute. Equal ones share an object, and it is parsed only when first needed.
class RawAttribute {
 public:
  struct Reference {
    std::string name;
    bool of_target = false;  // Written as TARGET.name.
  };

  /// An expression that is too long, or is not plain text, becomes `unknown_expression`.
  RawAttribute(std::string_view name, std::string_view expression);

  /// From `Name = expression`. Nothing if the name is not a plain one.
  static std::optional<RawAttribute> parse(std::string_view text);

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view expression() const;
  [[nodiscard]] std::uint64_t hash() const;  // Stable across runs.
  [[nodiscard]] const void* identity() const { return shared_.get(); }

  /// Null if it does not parse.
  [[nodiscard]] const classad::ExprTree* tree() const;
  [[nodiscard]] std::span<const Reference> references() const;

  /// The operands of its outermost `&&`s, without their parentheses. None if it is a single clause.
  [[nodiscard]] std::span<const RawAttribute> clauses() const;

  bool operator==(const RawAttribute&) const = default;

 private:
  struct Shared;
  [[nodiscard]] const Shared& parsed() const;

  std::shared_ptr<Shared> shared_;
};

class RawAd {
 public:
  RawAd() = default;

  /// Of several with one name, the last stands.
  explicit RawAd(std::vector<RawAttribute> attributes);

  /// Cuts `[a = 1; b = a]` into its attributes, and parses none of them.
  static std::optional<RawAd> parse(std::string_view text);

  [[nodiscard]] const RawAttribute* find(std::string_view name) const;
  [[nodiscard]] std::span<const RawAttribute> attributes() const { return attributes_; }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }

  /// The attributes with these names, and all others here that those read.
  [[nodiscard]] std::vector<RawAttribute> reached_from(std::vector<std::string_view> names) const;

  bool operator==(const RawAd&) const = default;

 private:
  std::uint64_t hash_ = 0;
  std::vector<RawAttribute> attributes_;  // Sorted by name.
};
using RawAdPtr = std::shared_ptr<const RawAd>;

}  // namespace glidepath
