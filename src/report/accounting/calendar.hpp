#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.hpp"

namespace glidepath::accounting {

/// From `from` up to, and without, `until`.
struct TimeRange {
  UnixTime from = 0;
  UnixTime until = 0;

  bool operator==(const TimeRange&) const = default;
};

/// The longest first.
enum class Span : std::uint8_t { month, day, hour };

/// The month, day or hour in UTC that holds `time`.
TimeRange span_around(UnixTime time, Span span);

/// Reads a month, a day, a time, or how long ago. The last two give a range of no length.
Result<TimeRange> parse_when(std::string_view text, UnixTime now);

}  // namespace glidepath::accounting
