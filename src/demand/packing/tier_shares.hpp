#pragma once

#include <map>
#include <span>

#include "demand/draft.hpp"
#include "demand/packing/packer.hpp"
#include "demand/tier_room.hpp"

namespace glidepath::demand::packing {

/// Shares what a tier's `max_cores` and budget leave among the groups and entries that want it.
class TierShares {
 public:
  /// Each draft has a `demand`. Lowers each entry's `most` to what the tier would allow it alone.
  TierShares(std::size_t tier, std::span<Draft* const> drafts);

  /// Grants planned pilots one at a time, to the group that has fewest cores in the tier, at its cheapest
  /// entry, or else the one that has fewest. So one endless backlog cannot keep the others out. Drops the
  /// rest, and returns whether there were any.
  bool cut_to_the_room(std::map<std::size_t, Packer>& packers_by_group);

 private:
  struct Row {
    std::size_t group, entry;
    EntrySupply* supply;
    Count granted = 0;

    [[nodiscard]] double cores_of_a_pilot() const { return supply->seen->plan.tier->cores.value_or(1); }
    [[nodiscard]] double cores() const {
      return cores_of_a_pilot() * static_cast<double>(supply->present + granted);
    }
    [[nodiscard]] std::pair<double, double> price_and_cores() const {
      return {supply->cost_of_price, cores()};
    }
  };

  static std::vector<Row> rows_of(std::size_t tier, std::span<Draft* const> drafts);
  static TierRoom room_for(std::size_t tier, std::span<Draft* const> drafts, std::span<const Row> rows);
  void spare_room_at_full_entries(bool has_budget);
  void grant();

  std::vector<Row> rows_;
  TierRoom room_;
  std::string_view name_;
};

}  // namespace glidepath::demand::packing
