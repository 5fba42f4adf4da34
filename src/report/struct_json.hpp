#pragma once

#include <boost/pfr/core.hpp>
#include <cstdio>
#include <ctime>

#include "base/enum.hpp"
#include "base/json.hpp"
#include "report/field_types.hpp"

/// JSON to and from any plain struct, with its members' names as keys. Slow to compile, so only for a .cpp to
/// include.
namespace glidepath::report {

template <class T>
concept Optional = std::derived_from<T, std::optional<typename T::value_type>>;

template <class T>
concept List = std::ranges::range<T> && !std::same_as<T, std::string>;

template <class T>
concept IsOmittable = std::same_as<T, Omittable<typename T::value_type>>;

template <class T>
const T sample{};

/// What boost::pfr::get_name does from Boost 1.84 on. Clang's signature ends in "[Member = &sample.name]".
template <const auto* Member>
consteval std::string_view member_name() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  return {signature.begin() + signature.rfind('.') + 1, signature.end() - 1};
}

template <class T>
void for_each_member(T& value, auto visit) {
  boost::pfr::for_each_field(value, [&](auto& member, auto index) {
    visit(member_name<&boost::pfr::get<index>(sample<std::remove_const_t<T>>)>(), member);
  });
}

/// The inverse of format_time. Unlike strptime, it takes a year of any length.
inline Timestamp parse_timestamp(const std::string& text) {
  std::tm t{};
  if (!text.ends_with('Z')) return std::stoll(text);
  std::sscanf(text.c_str(), "%d-%d-%dT%d:%d:%d", &t.tm_year, &t.tm_mon, &t.tm_mday, &t.tm_hour, &t.tm_min,
              &t.tm_sec);
  t.tm_year -= 1900;
  t.tm_mon -= 1;
  return ::timegm(&t);
}

template <class T>
Json json_of(const T& value) {
  if constexpr (std::is_aggregate_v<T>) {
    Json::object_t object;
    object.reserve(boost::pfr::tuple_size_v<T>);  // Growing it would copy every value.
    for_each_member(value, [&]<class Member>(std::string_view name, const Member& member) {
      auto json = json_of(member);
      if (!json.is_null() || !IsOmittable<Member>) object.emplace_back(name, std::move(json));
    });
    return object;
  } else if constexpr (Optional<T>) {
    return value ? json_of(*value) : Json();
  } else if constexpr (List<T>) {
    Json::array_t array;
    for (const auto& item : value) array.push_back(json_of(item));
    return array;
  } else if constexpr (std::is_enum_v<T> || std::same_as<T, Timestamp>) {
    return fmt::to_string(value);
  } else {
    return value;
  }
}

/// Throws at what `json_of` would not have written, but passes over fields that it does not know.
template <class T>
T from_json_as(const Json& json) {
  T value{};
  if constexpr (std::is_aggregate_v<T>) {
    for_each_member(value, [&]<class Member>(std::string_view name, Member& member) {
      if (!IsOmittable<Member> || json.contains(name)) member = from_json_as<Member>(json.at(name));
    });
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) value.emplace(from_json_as<typename T::value_type>(json));
  } else if constexpr (List<T>) {
    for (const auto& item : json.get_ref<const Json::array_t&>())
      value.insert(value.end(), from_json_as<typename T::value_type>(item));
  } else if constexpr (std::is_enum_v<T>) {
    value = enum_named<T>(json.get<std::string>()).value();
  } else if constexpr (std::same_as<T, Timestamp>) {
    value = parse_timestamp(json.get<std::string>());
  } else {
    json.get_to(value);
  }
  return value;
}

}  // namespace glidepath::report
