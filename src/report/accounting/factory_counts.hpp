#pragma once

#include <map>
#include <string>

#include "cycle/cycle.hpp"

namespace glidepath::accounting {

/// A group's name and an entry's full name, which is all that a slot's ad tells.
using PilotPlace = std::pair<std::string, std::string>;

/// How many pilots the Factories say are running. A place that is missing has none, or no usable count.
struct RunningPilots {
  struct AtPlace {
    Count count = 0;
    Count ended = 0;       // By how much it has fallen of late.
    UnixTime fell_at = 0;  // When we last saw it fall.
  };

  std::map<PilotPlace, AtPlace> places;
  bool is_whole =
      true;  // False if a Factory fails or is gone, or a count of running pilots is stale or lost.
};

/// Follows the Factories' counts, whose ads stay in the collector after they are no longer kept up.
class FactoryCounts {
 public:
  RunningPilots advance(const cycle::CycleInput& input);

 private:
  struct Followed {
    Count count = 0;
    std::map<UnixTime, Count> falls{};  // Those so recent that the pilots' ads may not yet be overdue.
    UnixTime heard_at = 0;  // By its collector, whose clock may be wrong. 0 if the ad does not say.
    Instant renewed{};

    void follow(const ClientStatus& client, Now now);
    void add_to(RunningPilots::AtPlace& place) const;
  };

  std::map<GroupEntry, Followed> followed_;
};

}  // namespace glidepath::accounting
