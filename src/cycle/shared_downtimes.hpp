#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/operator_orders.hpp"

namespace glidepath::cycle {

/// The highest number of each origin's downtimes that an instance has ever held.
using DowntimesSeen = std::map<std::string, Count>;

/// One instance's downtimes. One that it has seen and no longer holds has ended, so two such sets can be
/// merged in any order, however old they are, with no clock and no record of each ending.
struct SharedDowntimes {
  std::vector<Downtime> downtimes{};
  DowntimesSeen seen{};
  std::string own_origin{};  // Of this run, once it has numbered any.

  /// Gives an id to each downtime that has none.
  void number_new(const std::string& instance, UnixTime now);

  /// `clock_lead` is by how much the other's wall clock is ahead of ours, if that is known.
  void merge(const SharedDowntimes& theirs, const std::string& instance, std::optional<Seconds> clock_lead);

  bool operator==(const SharedDowntimes&) const = default;
};

/// Whether it ends some time after a command, and not at a time that the operator named.
inline bool is_for_a_duration(const Downtime& downtime) { return downtime.start == 0 && downtime.end; }

}  // namespace glidepath::cycle
