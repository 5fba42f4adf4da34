#pragma once

#include <fmt/format.h>

#include <functional>
#include <string_view>
#include <utility>

#include "base/enum.hpp"

/// One line per event, on standard error. Safe to call from any thread.
namespace glidepath::log {

NAMED_ENUM(Level, info, warning, error)

using Sink = std::function<void(Level, std::string_view)>;

/// Sends the log elsewhere, and returns the sink that it replaces.
Sink redirect(Sink sink);

void write(Level level, std::string_view message);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace glidepath::log
