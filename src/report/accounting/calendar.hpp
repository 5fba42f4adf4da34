#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace glidepath::accounting {

/// From `from` up to, and without, `until`.
struct TimeRange {
  UnixTime from = 0;
  UnixTime until = 0;

  [[nodiscard]] bool overlaps(TimeRange other) const { return from < other.until && other.from < until; }
  bool operator==(const TimeRange&) const = default;
};

/// No two of them overlap.
using TimeRanges = std::vector<TimeRange>;

void cut_out(TimeRanges& ranges, TimeRange cut);

/// The longest first.
enum class Span : std::uint8_t { month, day, hour };

/// The month, day or hour in UTC that holds `time`.
TimeRange span_around(UnixTime time, Span span);

/// Reads a month, a day, a time, or how long ago. The last two give a range of no length.
Result<TimeRange> parse_when(std::string_view text, UnixTime now);

}  // namespace glidepath::accounting
