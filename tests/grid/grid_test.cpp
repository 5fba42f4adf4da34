#include <doctest/doctest.h>

#include <algorithm>

#include "grid/run.hpp"

namespace glidepath::testing::grid {

TEST_CASE("the simulated grid loses no job and no core-minute, and repeats itself") {
  auto world = std::ranges::find(scenarios(), "ghosts", &Scenario::name)->world(1, 20);
  world.evictions = 0.5;
  constexpr Count minutes = 70;
  const auto tally = run(world, "packing", minutes);

  CHECK(std::min({tally.finished, tally.unfinished, tally.waited, tally.wasted, tally.cut_short}) > 0);
  CHECK(tally.finished + tally.unfinished == std::ssize(world.jobs));
  CHECK(tally.lent == tally.wasted + tally.useful + tally.cut_short);
  CHECK(run(world, "packing", minutes) == tally);
}

}  // namespace glidepath::testing::grid
