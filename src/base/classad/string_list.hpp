#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace glidepath {

inline constexpr const char* usual_separators = ", \t\r\n";

/// The items of a list in a string, as stringListMember and its kin see them.
inline std::vector<std::string_view> items_of(std::string_view list, std::string_view separators) {
  auto items = split(list, separators);
  for (auto& item : items) item = trim(item);
  std::erase(items, std::string_view{});
  return items;
}

/// The same as split() sees them.
inline std::vector<std::string_view> pieces_of(std::string_view list, std::string_view separators) {
  std::vector<std::string_view> pieces;
  char last_mark = 0;  // The same mark twice running, as in "a,,b", encloses an empty piece.
  while (!list.empty()) {
    const auto piece = list.substr(0, list.find_first_of(separators));
    const auto mark = trim(list.substr(piece.size(), 1));
    if (!piece.empty() || mark.starts_with(last_mark)) pieces.push_back(piece);
    if (!mark.empty()) last_mark = mark.front();
    list.remove_prefix(std::min(piece.size() + 1, list.size()));
  }
  return pieces;
}

}  // namespace glidepath
