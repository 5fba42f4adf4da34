#pragma once

#include <fmt/format.h>

#include <array>
#include <boost/describe/enum.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <cstdint>
#include <optional>
#include <string_view>

// An enum that operators see. One list declares its values and their names, so no value can lack a name.
// An enum whose words are not identifiers gets a `switch` with no `default`, which the compiler checks.
#define NAMED_ENUM(Name, ...) BOOST_DEFINE_FIXED_ENUM_CLASS(Name, std::uint8_t, __VA_ARGS__)
#define NESTED_NAMED_ENUM(Name, ...)              \
  enum class Name : std::uint8_t { __VA_ARGS__ }; \
  BOOST_DESCRIBE_NESTED_ENUM(Name, __VA_ARGS__)

namespace glidepath {

template <class Enum>
concept NamedEnum = boost::describe::has_describe_enumerators<Enum>::value;

std::string_view to_string(NamedEnum auto value) { return boost::describe::enum_to_string(value, ""); }

/// In the order of their declaration.
template <NamedEnum Enum>
constexpr auto all_values = []<template <class...> class List, class... Each>(List<Each...>) {
  return std::array{Each::value...};
}(boost::describe::describe_enumerators<Enum>{});

template <NamedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  for (const auto value : all_values<Enum>) {
    if (to_string(value) == name) return value;
  }
  return std::nullopt;
}

}  // namespace glidepath

template <glidepath::NamedEnum Enum>
struct fmt::formatter<Enum> : fmt::formatter<std::string_view> {
  auto format(Enum value, fmt::format_context& context) const {
    using glidepath::to_string;
    return fmt::formatter<std::string_view>::format(to_string(value), context);
  }
};
