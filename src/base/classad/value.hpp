#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/text.hpp"

namespace glidepath {

/// An evaluated ClassAd value, as plain data that any thread may share.
class Value {
 public:
  struct Undefined {
    bool operator==(const Undefined&) const = default;
  };
  struct Error {
    bool operator==(const Error&) const = default;
  };
  /// ClassAd source text: a list, a nested ad, or an expression for a Factory to evaluate.
  struct Source {
    std::string text;
    bool operator==(const Source&) const = default;
  };
  using Variant = std::variant<Undefined, Error, bool, std::int64_t, double, std::string, Source>;

  Value() = default;
  template <class T>
    requires std::is_constructible_v<Variant, T> && (!std::is_same_v<std::remove_cvref_t<T>, Value>)
  Value(T&& value) : value_(std::forward<T>(value)) {}

  /// Reads a value as HTCondor's tools print it. What cannot be read is `error`.
  static Value from_literal(std::string_view text);

  /// The value in the old ClassAd syntax, where only a double quote is escaped.
  [[nodiscard]] std::string literal() const;

  [[nodiscard]] const Variant& variant() const { return value_; }
  [[nodiscard]] bool is_undefined() const { return std::holds_alternative<Undefined>(value_); }
  [[nodiscard]] bool is_error() const { return std::holds_alternative<Error>(value_); }

  /// Undefined, or the string "Undefined", which GlideinWMS takes to mean the same.
  [[nodiscard]] bool is_absent() const { return is_undefined() || string() == "Undefined"; }

  /// True, or the string "true" in any case.
  [[nodiscard]] bool says_true() const;

  [[nodiscard]] std::optional<std::string_view> string() const;
  [[nodiscard]] std::optional<std::int64_t> integer() const;

  /// An integer, or a finite real.
  [[nodiscard]] std::optional<double> number() const;

  bool operator==(const Value&) const = default;

 private:
  Variant value_;
};

/// Attributes and their values. Names ignore case, and keep the spelling they were first given.
class Ad {
 public:
  using Attributes = std::map<std::string, Value, LessIgnoringCase>;

  Ad() = default;
  Ad(std::initializer_list<Attributes::value_type> attributes) : attributes_(attributes) {}

  /// Undefined if the ad lacks it.
  const Value& operator[](std::string_view name) const;

  /// A string attribute, or "" if it is anything else.
  [[nodiscard]] std::string text(std::string_view name) const;

  void set(std::string name, Value value) { attributes_.insert_or_assign(std::move(name), std::move(value)); }
  void erase(const std::string& name) { attributes_.erase(name); }

  [[nodiscard]] auto begin() const { return attributes_.begin(); }
  [[nodiscard]] auto end() const { return attributes_.end(); }

  bool operator==(const Ad&) const = default;

 private:
  Attributes attributes_;
};

}  // namespace glidepath
