#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "classad/value.hpp"

namespace glidepath {

/// One ad as a tool printed it: a ClassAd literal for each column that was asked for.
class Row {
 public:
  explicit Row(std::span<const std::string_view> cells) : cells_(cells) {}

  Value operator[](std::size_t column) const { return Value::from_literal(cells_[column]); }
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

  /// A string cell, or "" if it is anything else.
  [[nodiscard]] std::string text(std::size_t column) const {
    return std::string((*this)[column].string().value_or(""));
  }

 private:
  std::span<const std::string_view> cells_;
};

inline bool is_list_or_error(const Value& value) {
  return value.is_error() || std::holds_alternative<Value::Source>(value.variant());
}

/// A number small enough to add up safely, and not negative.
inline std::optional<double> quantity(const Value& value) {
  const auto number = value.number();
  return number && *number >= 0 && *number <= 1e9 ? number : std::nullopt;
}

}  // namespace glidepath
