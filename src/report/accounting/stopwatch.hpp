#pragma once

#include <map>
#include <optional>

#include "cycle/cycle.hpp"

namespace glidepath::accounting {

/// The time from one cycle to the next.
struct Lap {
  Count seconds = 0;                    // By the monotonic clock, since the other may have jumped.
  bool is_short = false;                // So that what both cycles saw may be taken to hold between them.
  std::map<UnixTime, Count> by_hour{};  // Only of a short one, which has at least one hour.
};

class Stopwatch {
 public:
  Lap lap(const cycle::CycleInput& input);

 private:
  std::optional<Now> previous_;
};

}  // namespace glidepath::accounting
