#pragma once

#include <set>
#include <vector>

#include "demand/packing/need.hpp"

namespace glidepath::demand::packing {

/// What one group needs pilots for, and where it could get them. It is small, since those of all groups are
/// held at once.
struct GroupDemand {
  static constexpr std::uint32_t no_need = -1;

  /// The group's part in one lot of waiting jobs (see `for_each_lot`), which other groups may take too.
  struct Claim {
    const Queue* queue;
    const JobShape* shape;
    std::uint32_t lot;
    std::uint32_t need;
    double waiting;  // With those that a schedd has yet to materialise.
    double in_free_slots;
    double after_running_jobs;
  };

  /// Jobs that the forecast expects.
  struct Foreseen {
    const JobShape* like;
    std::uint32_t need;
    double without_a_slot;
    bool can_be_served;
  };

  std::vector<EntrySupply> entries;
  std::vector<Need> needs{};  // In the order in which they are served.
  std::vector<Claim> claims{};
  std::vector<Foreseen> foreseen{};
  Count room = 0;  // For new pilots at all entries together, under the group's limits and the shared ones.

  // What the needs point into.
  std::set<Prospects> prospects{};
  std::unique_ptr<VaryingRequests> requests{};
};

/// Joins needs that differ only a little in size. Each need is hedged, so many small ones would ask for too
/// much. Returns, for each of `needs`, the place of the joined one.
std::vector<std::uint32_t> add_needs(GroupDemand& demand, std::span<const Need> needs);

/// Spreads a kind's jobs over its lots.
void add_claims(GroupDemand& demand, const JobKind& kind, std::uint32_t need, double in_free_slots,
                double after_running_jobs);

/// Spreads some expected jobs over the shapes of the kind that they are `like`.
void add_foreseen(GroupDemand& demand, const JobKind& like, const GroupDemand::Foreseen& all);

}  // namespace glidepath::demand::packing
