#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "condor/odd_jobs.hpp"
#include "model/queue.hpp"

namespace glidepath::condor {

/// The Requirements of one schedd's idle jobs, with all that they and the pilots' START read.
///
/// This is a query of its own, in which the schedd groups the jobs. It only says how the jobs of each shape
/// divide, so no count depends on it. Where the jobs of an autocluster are alike, they are not asked for
/// again soon.
class JobAds {
 public:
  /// Returns the queue. A shape whose ads cannot be fetched now keeps its last ones, or has none.
  Task<QueuePtr> add_to(std::shared_ptr<Queue> read, Session session, ScheddAddress address,
                        AttributeNames for_start, std::string among);

 private:
  using ByShape = std::unordered_map<std::string, std::vector<JobAd>>;

  [[nodiscard]] std::optional<std::string> jobs_to_ask_for(const Queue& queue) const;
  Task<SourceResult<ByShape>> fetch(const Queue& queue, JobQuery query, std::string which, bool searches);

  ByShape known_;
  AttributeNames for_start_;
  int reads_until_stale_ = 0;
  std::optional<Screen> strict_screen_;  // Since a query failed.
  JobSet fatal_;
};

}  // namespace glidepath::condor
