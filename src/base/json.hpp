#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace glidepath {

/// Keeps keys in the order written, for people who read it.
using Json = nlohmann::ordered_json;

/// Never throws: text from an ad may not be UTF-8. Escapes every control character, so it is safe to print.
std::string dump(const Json& json, int indent = -1);

/// Throws on bad text. Copying or comparing a value recurses, so its depth is bounded here. So are real
/// numbers, since the library casts one to an integer unchecked. Keys come out sorted.
Json parse_shallow(std::string_view text);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace glidepath
