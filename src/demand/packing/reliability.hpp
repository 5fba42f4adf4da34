#pragma once

#include <cstdint>

#include "demand/packing/pool_pilots.hpp"

namespace glidepath::demand::packing {

/// How far a request to an entry can be counted on, by what became of the earlier ones.
struct Reliability {
  /// Each is worse than the one before.
  enum class Trouble : std::uint8_t { none, slow, not_submitted, not_joining, held };

  Trouble trouble = Trouble::none;
  double trust = 1;      // The share of a pilot that the packer expects from asking for one.
  Count most = 0;        // The pilots that may be asked for.
  Count on_the_way = 0;  // Queued or starting.
  Count lost = 0;        // Running by the Factory's count, and long missing from the pool.
  Seconds waited{};      // With pilots on the way, since one last joined.

  /// Its pilots may take long, but nothing says that they will not come.
  [[nodiscard]] bool delivers() const { return trouble <= Trouble::slow; }
};

struct EntryObservation {
  const EntryPlan& plan;
  const JoinedPilots& joined;
  Count pilots_in_pool;
  UnixTime now;
  Seconds elapsed;  // Since the last cycle that the policy could learn from.
  Seconds patience;
};

Reliability reliability_of(const EntryObservation& observed, const LearnedOfEntry& before,
                           LearnedOfEntry& after);

/// The queued pilots to keep although no job waits for them. Jobs that can run only behind a queue of hours
/// would otherwise wait all of it for each batch.
Count places_to_keep(const Reliability& reliability, const LearnedOfEntry& learned, UnixTime now,
                     Seconds patience);

}  // namespace glidepath::demand::packing
