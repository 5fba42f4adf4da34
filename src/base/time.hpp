#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace glidepath {

using Seconds = std::chrono::seconds;
using Duration = std::chrono::steady_clock::duration;

/// Monotonic time, for everything that measures a wait. Means nothing after a restart.
using Instant = std::chrono::steady_clock::time_point;

/// Seconds since the epoch, for what is stored or shared with other hosts. May jump.
using UnixTime = std::int64_t;

struct Now {
  Instant instant{};
  UnixTime unix_time = 0;

  static Now from_system();
};

/// Reads "90s", "10m", "1h30m" or "2d": at least a second, at most ten years.
Result<Seconds> parse_duration(std::string_view text);

/// The inverse of parse_duration, rounding up to a whole second.
std::string format_duration(Duration duration);

/// ISO 8601, in UTC.
std::string format_time(UnixTime time);

}  // namespace glidepath
