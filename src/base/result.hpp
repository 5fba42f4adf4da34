#pragma once

#include <fmt/format.h>

#include <expected>
#include <string>
#include <utility>

namespace glidepath {

/// A value, or a sentence that tells an operator why there is none.
template <class T = void>
using Result = std::expected<T, std::string>;

template <class... Args>
std::unexpected<std::string> fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace glidepath
