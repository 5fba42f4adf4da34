#pragma once

#include <cstdint>
#include <string>

#include "base/files.hpp"
#include "config/limits.hpp"

namespace glidepath::simulation {

struct Outcome {
  std::string violation;  // Empty if the run passed.
  Count faults = 0;
  Count removals_sent = 0;
  Count turns_judged = 0;
  Count removals_beside_jobs = 0;
  Count exact_figures = 0;
  Count unserved_moments = 0;
  std::uint64_t trace = 0;  // A hash of what happened and when, which a replay must repeat.
};

/// One life of the service, drawn from the seed: calm, then faults, then recovery and a clean stop.
/// `folder` holds a SciToken named pilot.scitoken.
Outcome run(std::uint64_t seed, const Path& folder, bool verbose);

}  // namespace glidepath::simulation
