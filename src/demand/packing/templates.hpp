#pragma once

#include "demand/packing/pool_pilots.hpp"

/// What an entry's pilots have been like, and so what the next one may be.
namespace glidepath::demand::packing {

/// Fewer pilots than this may all be odd ones.
constexpr Count several_pilots = 3;

/// The most cores that a startd of this entry is believed to have: twice what the ad states, or what another
/// pilot has too.
double credible_cores(const StatedSize& stated, const JoinedPilots& joined, const SeenPilots& seen);

/// Adds the pilots that are new in the pool. Forgets all if `settings` has changed, or none has come for a
/// week. With `needs_ads`, a pilot counts only once its whole ad has been read.
SeenPilots with_new_pilots(SeenPilots seen, const JoinedPilots& joined, Count settings, bool needs_ads,
                           UnixTime now);

/// One way in which a new pilot may turn out.
struct PilotVariant {
  Room slot;
  Count slots = 1;            // Of the whole pilot.
  double share = 1;           // Of the entry's pilots.
  const RawAd* ad = nullptr;  // Null if only its size is known.
  bool is_seen = false;

  [[nodiscard]] Count holds(const JobSize& job) const { return slots * slot.holds(job); }
  [[nodiscard]] double cpus() const { return static_cast<double>(slots) * slot.free.cpus; }
};

/// The most common first. The last has the size that the ad states, and no share once a pilot has been seen.
std::vector<PilotVariant> variants_of(const SeenPilots& seen, const StatedSize& stated,
                                      double credible_cores);

}  // namespace glidepath::demand::packing
