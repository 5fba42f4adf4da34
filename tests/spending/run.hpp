#pragma once

#include <map>

#include "spending/story.hpp"

namespace glidepath::testing::spending {

/// What a run came to, by the world's own count.
struct Outcome {
  std::map<Count, double> bills;  // By the budget's period, from 0.
  Count most_paid_cores = 0;      // Running and queued at once.
  Count free_core_minutes = 0;
  Count paid_core_minutes = 0;
  std::vector<Count> job_waits;
  std::vector<Count> paid_delays;  // In a site's queue.
};

/// With `traced`, it prints the service's log and each change of a request or of a site's pilots.
Outcome run(const Story& story, bool traced);

}  // namespace glidepath::testing::spending
