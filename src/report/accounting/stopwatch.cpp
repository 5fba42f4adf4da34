#include "report/accounting/stopwatch.hpp"

#include <algorithm>

#include "report/accounting/usage.hpp"

namespace glidepath::accounting {
namespace {

/// A longer wait for the next cycle is a stall, in which slots and jobs may have done anything.
UnixTime longest_gap(const config::Config& config) {
  return (3 * config.interval + config.safety.query_timeout).count();
}

}  // namespace

Lap Stopwatch::lap(const cycle::CycleInput& input) {
  const auto before = std::exchange(previous_, input.now);
  if (!before) return {};
  const auto began = before->unix_time;
  const auto now = input.now.unix_time;
  Lap lap{.seconds = std::chrono::round<Seconds>(input.now.instant - before->instant).count(),
          .is_short = now >= began && now - began <= longest_gap(*input.setup.config)};
  if (!lap.is_short) return lap;
  for (auto hour = start_of_hour(began); hour < now || lap.by_hour.empty(); hour += seconds_per_hour)
    lap.by_hour[hour] = std::min(now, hour + seconds_per_hour) - std::max(began, hour);
  return lap;
}

}  // namespace glidepath::accounting
