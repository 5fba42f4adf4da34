#pragma once

#include "base/count.hpp"

namespace glidepath::testing::grid {

/// What one run came to.
struct Tally {
  Count submitted = 0;  // Pilots.
  Count finished = 0;   // Jobs.
  Count unfinished = 0;
  Count waited = 0;  // In job-minutes.

  // In core-minutes. The sites count the first and the pool the rest, which must add up to it.
  Count lent = 0;
  Count wasted = 0;  // Without a job.
  Count useful = 0;
  Count cut_short = 0;  // By an eviction or the end of the run.

  bool operator==(const Tally&) const = default;
};

}  // namespace glidepath::testing::grid
