#pragma once

#include <cstdint>

#include "demand/packing/census.hpp"

namespace glidepath::demand::packing {

/// How far a request to an entry can be counted on, by what became of the earlier ones.
struct Standing {
  /// Each is worse than the one before.
  enum class Trouble : std::uint8_t { none, slow, not_joining, held };

  Trouble trouble = Trouble::none;
  double trust = 1;      // What a pilot asked for there counts for.
  Count most = 0;        // The pilots that may be asked for.
  Count on_the_way = 0;  // Queued or starting.
  Count lost = 0;        // Running by the Factory's count, and long missing from the pool.
  Seconds waited{};      // With pilots on the way, since one last joined.
};

struct Evidence {
  const EntryPlan& plan;
  const Joined& joined;
  Count pilots_in_pool;
  UnixTime now;
  Seconds elapsed;  // Since the last view that taught anything.
  Seconds patience;
};

Standing standing_of(const Evidence& evidence, const PolicyMemory& before, PolicyMemory& after);

}  // namespace glidepath::demand::packing
