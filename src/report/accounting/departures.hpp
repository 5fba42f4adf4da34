#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "report/accounting/factory_counts.hpp"

namespace glidepath::accounting {

/// When each pilot was last heard from.
using HeardPilots = boost::unordered_flat_map<std::uint64_t, UnixTime>;

/// Counts the pilots that have left the pool so lately that they may explain a fall in their Factory's count.
class Departures {
 public:
  void follow(std::map<PilotPlace, HeardPilots> present, UnixTime now);
  [[nodiscard]] Count from(const PilotPlace& where) const;

 private:
  std::map<PilotPlace, HeardPilots> present_;
  std::map<PilotPlace, std::map<UnixTime, Count>> left_;
};

}  // namespace glidepath::accounting
