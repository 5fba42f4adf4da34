#pragma once

#include <optional>
#include <span>
#include <vector>

#include "config/config.hpp"
#include "demand/match_index.hpp"
#include "demand/matchmaking/stated_slots.hpp"
#include "demand/shapes.hpp"
#include "model/job_share.hpp"
#include "model/plan.hpp"
#include "model/snapshot.hpp"
#include "model/stated_size.hpp"

namespace glidepath::demand {

struct Candidate {
  EntryPtr entry;
  bool takes_share = true;  // False when it is down, and down entries are ignored.
  std::optional<Count> most_cpus = cpus_of(entry->ad);  // The largest RequestCpus that matches.
  bool has_queue = false;  // Pilots are queued there, or the Factory gives no count.
};

/// The jobs that match just these candidates.
struct MatchedJobs {
  EntrySet entries;    // Those that take a share.
  EntrySet with_down;  // And those that do not.
  std::vector<Shape> shapes;
};

struct Matching {
  std::vector<Matches> by_candidate;
  std::vector<MatchedJobs> matched;
  std::vector<MatchedJobs> only_down;  // Their `entries` are empty.
  std::vector<Shape> unmatched;        // Also those that are skipped.
  std::vector<WaitingJobs> waiting;
  JobTotals totals;
  std::vector<ShapeId> shapes;  // Sorted.
  Warnings warnings;
};

/// Matches each of the group's job shapes against each entry. `snapshot.pool` must not be null.
Matching match_jobs(const config::Group& group, const Snapshot& snapshot,
                    std::span<const Candidate> candidates, MatchCache* cache = nullptr,
                    StatedSlots* stated = nullptr);

}  // namespace glidepath::demand
