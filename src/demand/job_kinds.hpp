#pragma once

#include <vector>

#include "demand/matching.hpp"
#include "model/resources.hpp"

namespace glidepath::demand {

/// Jobs that match the same entries, have one size, and are alike to the negotiator.
struct JobKind {
  std::uint64_t id = 0;
  ShapeId shape = 0;
  const EntrySet* entries = nullptr;  // Held by the Matching.
  JobSize size;
  Ad for_slot_match;
  JobCounts counts;          // Less the idle jobs of curbed schedds.
  Count unmaterialized = 0;  // Submitted, and to be queued as the idle ones start.
  Shape::Parts parts;

  [[nodiscard]] Count waiting() const { return counts.idle + unmaterialized; }
};

JobSize size_of(const Queue& queue, const JobShape& jobs);

enum class Including : std::uint8_t { idle_jobs, all_jobs };

/// Sorted as they are served: the kinds that match the fewest entries first, and among those the largest
/// jobs.
std::vector<JobKind> gather_kinds(const Matching& matching, const Expression& slot_match,
                                  Including including);

}  // namespace glidepath::demand
