#pragma once

#include <fmt/ranges.h>

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace glidepath::cycle {

/// What warnings have in common that differ only in a job, a slot, an entry or a number.
inline std::string topic_of(std::string_view warning) {
  auto words = split(warning, " ");
  std::erase_if(words, [](std::string_view word) { return word.find_first_of("0123456789@") != word.npos; });
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace glidepath::cycle
