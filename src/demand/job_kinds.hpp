#pragma once

#include <vector>

#include "demand/matching.hpp"
#include "demand/matchmaking/requests.hpp"
#include "model/resources.hpp"

namespace glidepath::demand {

/// Jobs that match the same entries, have one size, and are alike to the negotiator.
struct JobKind {
  struct Part : Shape::Part {
    std::optional<std::uint32_t> lot{};  // Nothing for all of the shape's.
  };

  std::uint64_t id = 0;
  ShapeId shape = 0;
  const EntrySet* entries = nullptr;    // Held by the Matching.
  const EntrySet* with_down = nullptr;  // Likewise.
  JobSize size;
  WrittenJob written;
  RawAdPtr ad;  // Keeps `written.ad`.
  Ad for_slot_match;
  std::optional<std::size_t>
      like{};                // If it has no jobs yet: the place of a kind whose jobs are like those to come.
  JobCounts counts;          // Less the idle jobs of curbed schedds.
  Count unmaterialized = 0;  // Submitted, and to be queued as the idle ones start.
  boost::container::small_vector<Part, 1> parts;

  [[nodiscard]] Count waiting() const { return counts.idle + unmaterialized; }
};

JobSize size_of(const Queue& queue, const JobShape& jobs);

/// Of the idle jobs alone, by size and whatever their Requirements.
std::vector<JobKind> idle_kinds(const Matching& matching);

/// Sorted as they are served: the kinds that match the fewest entries first, and among those the largest
/// jobs.
std::vector<JobKind> all_kinds(std::span<const MatchedJobs> matched, const config::Sizing& sizing,
                               VaryingRequests& requests);

}  // namespace glidepath::demand
