#pragma once

#include <cstdint>
#include <string>

#include "base/count.hpp"
#include "base/files.hpp"

namespace glidepath::simulation::ha {

/// What runs have put to the test. If one of these stays 0 over many seeds, passing means little.
struct Counts {
  Count faults = 0;
  Count takeovers = 0;  // At one Factory.
  Count removals = 0;
  Count late_writes = 0;
  Count late_removals = 0;
  Count third_writes = 0;
  Count budgets = 0;
  Count budgets_mostly_spent = 0;
  Count max_cores_reached = 0;
};

struct Outcome {
  std::string violation;  // Empty if the run passed.
  std::uint64_t trace = 0;
};

/// One life of a pair, drawn from the seed: a start, one clean failover, faults at random, and recovery.
Outcome run(std::uint64_t seed, const Path& folder, bool verbose, Counts& counts);

}  // namespace glidepath::simulation::ha
