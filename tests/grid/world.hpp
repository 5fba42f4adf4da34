#pragma once

#include <span>
#include <string_view>

#include "grid/chance.hpp"
#include "planner/grid_view.hpp"

/// All that is drawn before a run, so that each policy meets the same sites and jobs. Times are minutes.
namespace glidepath::testing::grid {

constexpr Count hour = 60;

struct Site {
  GridEntry entry;
  std::vector<Count> memories;  // Each pilot gets one of these.
  Count cores = 0;              // That it lends us on average.
  Count queue_delay = 0;        // The median, while it has room.
  Count submit_rate = 10;       // Of the Factory, in a cycle.
  Count down_from = 0;          // Its queue stands still between these.
  Count down_until = 0;
  double failing = 0.03;    // The share of pilots that never join the pool.
  Count takes = -1;         // A bit for each kind of job that its best nodes accept.
  Count lesser_takes = -1;  // The same for its other nodes.
  double lesser_nodes = 0;  // Their share.
  Count failed_life = 20;   // Of a pilot that never joins.
};

struct Job {
  std::size_t kind = 0;
  Count idle_since = 0;
  Count length = 0;
};

struct World {
  Chance chance;
  Count arrivals_end = 0;
  std::vector<Site> sites{};
  std::vector<GridJobs> kinds{};
  std::vector<Job> jobs{};          // By arrival.
  double evictions = 0.005;         // Of each pilot, in an hour.
  double black_holes = 0;           // The share of pilots that join and accept no job.
  bool ads_linger = false;          // After an eviction.
  Count time_to_drain = 10 * hour;  // From a pilot's retiring to its walltime. No job is longer.
};

struct Scenario {
  std::string_view set;
  std::string_view name;
  void (*fill)(World&);

  [[nodiscard]] World world(Count seed, Count arrivals_end) const;
};

/// Those of one set are adjacent.
std::span<const Scenario> scenarios();

}  // namespace glidepath::testing::grid
