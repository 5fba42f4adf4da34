#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace glidepath {

/// Keeps keys in the order written, for people who read it.
using Json = nlohmann::ordered_json;

/// Never throws: text from an ad may not be UTF-8.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Throws on bad text. Copying or comparing a value recurses, so its depth is bounded here. So are real
/// numbers, since the library casts one to an integer unchecked.
inline Json parse_shallow(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json& value) {
    if (depth > 16) throw std::range_error("it is nested too deeply");
    if (value.is_number_float() && std::abs(value.get<double>()) >= 0x1p63)
      throw std::range_error("a number is out of range");
    return true;
  });
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace glidepath
