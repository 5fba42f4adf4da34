#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>

#include "base/classad/untrusted.hpp"
#include "base/classad/value.hpp"
#include "base/time.hpp"

namespace glidepath {

/// Stands for a value that is too long, or that a tool cannot evaluate. No reader accepts its control
/// character.
constexpr std::string_view unreadable_cell = "\"\x1a\"";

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

/// Whether a value from an ad may be kept, shown and evaluated.
inline bool is_readable(const Value& value) {
  return is_plain_text(value.string().value_or("")) && is_safe_to_evaluate(value);
}

inline bool is_list_or_error(const Value& value) {
  return value.is_error() || std::holds_alternative<Value::Source>(value.variant());
}

/// A number small enough to add up safely, and not negative.
inline std::optional<double> quantity(const Value& value) {
  const auto number = value.number();
  return number && *number >= 0 && *number <= 1e9 ? number : std::nullopt;
}

/// A time that is safe to subtract from another.
inline std::optional<UnixTime> time_in(const Value& value) {
  return value.number().transform(
      [](double time) { return static_cast<UnixTime>(std::clamp(std::ceil(time), 0.0, 1e15)); });
}

}  // namespace glidepath
