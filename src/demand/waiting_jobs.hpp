#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <set>
#include <vector>

#include "demand/job_columns.hpp"
#include "demand/matchmaking/stated_slots.hpp"
#include "demand/shapes.hpp"

namespace glidepath::demand {

/// Sorts the waiting jobs by their size and the entries that they match, for rule R13. It goes by the
/// entries' ads, and by nothing that a policy has learnt.
class WaitingJobsTally {
 public:
  explicit WaitingJobsTally(StatedSlots* stated) : stated_(stated) {}

  void add(const Shape& shape, const EntrySet& entries);
  std::vector<WaitingJobs> finish() && { return std::move(waiting_); }

 private:
  void add(const EntrySet& entries, const JobSize& size, Count jobs);

  StatedSlots* stated_;  // Null if Requirements are not evaluated.
  std::map<const Queue*, JobColumns> columns_;
  std::set<std::pair<const Queue*, std::string_view>> late_clusters_;
  boost::unordered_flat_map<EntrySet, std::size_t> places_;  // In waiting_.
  std::vector<WaitingJobs> waiting_;
};

}  // namespace glidepath::demand
