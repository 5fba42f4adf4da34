#pragma once

#include <vector>

#include "base/classad/value.hpp"

namespace glidepath::testing {

/// Reads what condor_advertise is given.
inline std::vector<Ad> ads_in(std::string_view text) {
  std::vector<Ad> ads(1);
  while (!text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    if (line.empty()) {
      ads.emplace_back();
      continue;
    }
    const auto literal = line.substr(line.find(" = ") + 3);
    const auto value = Value::from_literal(literal);
    ads.back().set(std::string(line.substr(0, line.find(' '))),
                   value.is_error() ? Value::Source{std::string(literal)} : value);
  }
  std::erase(ads, Ad{});
  return ads;
}

}  // namespace glidepath::testing
