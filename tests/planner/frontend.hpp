#pragma once

#include "cycle/decide.hpp"
#include "planner/snapshots.hpp"

namespace glidepath::testing {

/// The product's planner and gate, fed with the snapshots that its reads would make of a simulated grid.
class GridFrontend {
 public:
  /// Takes the entries and kinds of job from `view`. Apart from `policy`, the settings are the defaults.
  GridFrontend(const GridView& view, const std::string& policy, std::size_t groups = 1);

  /// Each group's entries come in the order of the view's.
  Decisions cycle(const GridView& view);

 private:
  [[nodiscard]] FactoryAdsPtr factory_of(const GridView& view) const;

  config::ConfigPtr config_;
  GridSnapshots snapshots_;
  std::vector<GroupMemory> memories_;
  std::vector<demand::MatchCache> caches_;
  safety::Gate gate_ = safety::Gate::settled();
};

}  // namespace glidepath::testing
