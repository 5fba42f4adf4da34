#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

// libstdc++ lets an `expected` be dropped in silence. This makes that an error, also at the end of a chain of
// `transform`s. The build fails if anything has included <expected> before this.
#pragma clang attribute push([[nodiscard]], apply_to = record)
#include <expected>
#pragma clang attribute pop

namespace glidepath {

/// A value, or a sentence that tells an operator why there is none.
template <class T = void>
using Result = std::expected<T, std::string>;

template <class... Args>
std::unexpected<std::string> fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace glidepath
