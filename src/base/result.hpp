#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

// libstdc++ lets an `expected` be dropped in silence. These two declarations make that an error, also at the
// end of a chain of `transform`s. The first must come before <expected>, and the build fails if it does not.
namespace std {
template <class Value, class Error>
class [[nodiscard]] expected;
}  // namespace std
#include <expected>

// The form with no value does not inherit the attribute, so each type of error needs this line.
extern template class __attribute__((warn_unused_result)) std::expected<void, std::string>;

namespace glidepath {

/// A value, or a sentence that tells an operator why there is none.
template <class T = void>
using Result = std::expected<T, std::string>;

template <class... Args>
std::unexpected<std::string> fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace glidepath
