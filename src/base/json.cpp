#include "base/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

namespace glidepath {
namespace {

/// Takes `value` apart as it goes, so that a large file is not held twice.
Json checked(nlohmann::json value, int depth) {
  if (depth > 16) throw std::range_error("it is nested too deeply");
  if (value.is_number_float() && std::abs(value.get<double>()) >= 0x1p63)
    throw std::range_error("a number is out of range");
  if (value.is_array()) {
    Json::array_t items;
    items.reserve(value.size());
    for (auto& item : value) items.push_back(checked(std::move(item), depth + 1));
    return items;
  }
  if (value.is_object()) {
    Json::object_t members;
    members.reserve(value.size());
    for (auto& [key, member] : value.get_ref<nlohmann::json::object_t&>())
      members.emplace_back(key, checked(std::move(member), depth + 1));
    return members;
  }
  return value;
}

}  // namespace

std::string dump(const Json& json, int indent) {
  auto text = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  if (!text.contains('\x7f') && !text.contains('\xc2')) return text;
  // The library passes on DEL and U+0080 to U+009F, of which a terminal takes U+009B for `ESC [`.
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_c1 = byte < 0xa0 && escaped.ends_with('\xc2');
    if (is_c1) escaped.pop_back();
    if (is_c1 || byte == 0x7f) {
      escaped += fmt::format("\\u{:04x}", byte);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

// Both direct ways take quadratic time. Given a callback, the parser walks a list after each object in it.
// And `Json` walks an object's keys for each one that it adds.
Json parse_shallow(std::string_view text) { return checked(nlohmann::json::parse(text), 0); }

}  // namespace glidepath
