#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/text.hpp"

namespace glidepath {

inline constexpr const char* usual_separators = ", \t\r\n";

/// The items of a list in a string, as stringListMember and its kin see them.
inline std::vector<std::string_view> items_of(std::string_view list, std::string_view separators) {
  auto items = split(list, separators);
  for (auto& item : items) item = trim(item);
  std::erase(items, std::string_view{});
  return items;
}

}  // namespace glidepath
