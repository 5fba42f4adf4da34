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

/// An entry tells this many shapes in error apart, and lets one id stand for the rest.
constexpr std::size_t most_shapes_in_error = 20;
constexpr ShapeId further_shapes = 0;

class MatchCache;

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
  std::vector<ShapeId> shapes;  // Sorted.
  std::vector<std::string> warnings;
};

/// Puts each of the group's job shapes to each entry. Needs the pool.
Matching match_jobs(const config::Group& group, const Sight& sight, std::span<const Candidate> candidates,
                    MatchCache* cache = nullptr);

/// The cores of one of its nodes. Nothing if the entry gives no usable size, and then it matches no job.
std::optional<Count> cpus_of(const Ad& entry);
Count nodes_of(const Ad& entry);

}  // namespace glidepath::demand
