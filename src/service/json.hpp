#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace glidepath {

/// Keeps keys in the order written, for people who read it.
using Json = nlohmann::ordered_json;

/// Never throws: text from an ad may not be UTF-8.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace glidepath
