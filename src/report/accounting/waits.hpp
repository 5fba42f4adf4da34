#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "base/count.hpp"

namespace glidepath::accounting {

/// How long the jobs of a group waited in some period.
struct Waits {
  Count known_seconds = 0;    // For which all of its schedds were seen.
  Count partial_seconds = 0;  // For which only some were. Nothing is counted for the rest.
  Count idle_job_seconds = 0;
  Count started = 0;                   // Also those whose ad does not tell their wait.
  Count waited_seconds = 0;            // The sum of the waits that are told.
  std::map<Count, Count> by_length{};  // How many those are, by `rounded_wait`.

  void add_start(std::optional<Count> waited);
  Waits& operator+=(const Waits& more);
  bool operator==(const Waits&) const = default;

  [[nodiscard]] Count measured() const;
  [[nodiscard]] Count measured_up_to(Count seconds) const;

  // Nothing if no wait was measured.
  [[nodiscard]] std::optional<double> mean() const;
  [[nodiscard]] std::optional<Count> percentile(Count percent) const;
};
using WaitsByGroup = std::map<std::string, Waits>;

/// In seconds. They are the buckets of the metrics.
constexpr std::array<Count, 15> round_waits{10,   30,   60,    120,   300,   600,    1200,  1800,
                                            3600, 7200, 14400, 28800, 86400, 259200, 604800};

/// Rounds up by at most an eighth, and never past any of `round_waits`.
Count rounded_wait(Count seconds);

}  // namespace glidepath::accounting
