#pragma once

#include <unordered_map>

#include "model/snapshot.hpp"
#include "planner/grid_view.hpp"

namespace glidepath::testing {

/// Minute 0 is 2027-01-15T08:00:00Z.
constexpr UnixTime time_at(Count minute) { return 1'800'000'000 + 60 * minute; }

/// A frontend `vo` with a schedd `s`. The settings name its Factories, and its groups, whose `jobs` may read
/// `Team`. An entry's ad has its place in the view as `Number`.
config::ConfigPtr grid_config(const std::string& settings);

/// What the product's reads would make of a simulated grid.
class GridSnapshots {
 public:
  /// Takes the entries and kinds of job from `view`.
  GridSnapshots(config::ConfigPtr config, const GridView& view);

  [[nodiscard]] const std::vector<EntryPtr>& entries() const { return entries_; }
  [[nodiscard]] PoolPtr pool_of(const GridView& view);
  [[nodiscard]] QueuePtr queue_of(const GridView& view) const;

 private:
  config::ConfigPtr config_;
  std::vector<EntryPtr> entries_;
  Queue kinds_;                                                      // Without their counts.
  std::unordered_map<Count, std::pair<UnixTime, RawAdPtr>> joined_;  // When each pilot did, and its ad.
};

}  // namespace glidepath::testing
