#pragma once

#include "demand/packing/pool_pilots.hpp"

namespace glidepath::demand::packing {

/// What one more pilot at an entry would bring.
struct PilotSize {
  Room slot;
  Count slots = 1;
  Room at_most;                  // What a slot may turn out to be, where neither the ad nor a pilot has said.
  double life = unknown_amount;  // In seconds.

  [[nodiscard]] Count holds(const JobSize& job) const { return slots * slot.holds(job); }
  [[nodiscard]] double cpus() const { return static_cast<double>(slots) * slot.free.cpus; }
};

/// As the entry's ad says. Where that says `auto` or nothing, as the pilots in the pool are, or last were.
PilotSize pilot_size(const Ad& entry, const JoinedPilots& joined, UnixTime now, const LearnedOfEntry& before,
                     LearnedOfEntry& after);

}  // namespace glidepath::demand::packing
