#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "demand/share.hpp"
#include "demand/sight.hpp"

namespace glidepath::demand {

/// Stands for the values of the job attributes that a group's match reads.
using ShapeId = std::uint64_t;

struct Candidate {
  EntryPtr entry;
  bool takes_share = true;  // False when it is down, and down entries are ignored.
};

/// The jobs that match one entry.
struct Matches {
  Count cpus_per_pilot = 0;
  Share idle;
  Share old;  // Idle for ten minutes.
  Count idle_1h = 0;
  Count idle_voms = 0;
  Count idle_on_curbed_schedds = 0;
  Count running = 0;  // Anywhere.
  Count running_here = 0;
  Count pilots_running_jobs = 0;

  Count shapes = 0;
  std::set<ShapeId> shapes_in_error;
  std::string skipped_job;  // One that could not be read, and may be waiting for this entry.
};

/// A group's jobs, whatever they match.
struct JobTotals {
  JobCounts counts;  // Curbed schedds included.
  Count unmatched_idle = 0;
};

struct Matching {
  std::vector<Matches> by_candidate;
  JobTotals totals;
  std::set<ShapeId> shapes;
  std::vector<std::string> warnings;
};

/// Evaluates the group's match once for each job shape and entry. Needs the pool.
Matching match_jobs(const config::Group& group, const Sight& sight, std::span<const Candidate> candidates);

}  // namespace glidepath::demand
