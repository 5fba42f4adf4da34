#include "base/json.hpp"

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

// Both direct ways take quadratic time. Given a callback, the parser walks a list after each object in it.
// And `Json` walks an object's keys for each one that it adds.
Json parse_shallow(std::string_view text) { return checked(nlohmann::json::parse(text), 0); }

}  // namespace glidepath
