#pragma once

#include <map>
#include <string>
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
  /// What tells one shape from another, in both queries.
  struct Key {
    std::string cells;
    std::string autocluster;  // Empty if it has none.

    auto operator<=>(const Key&) const = default;
  };
  using ByShape = std::map<Key, std::vector<JobAd>>;
  using IdleJobs = std::map<Key, Count>;

  /// Returns the queue. A shape whose ads cannot be fetched now keeps its last ones, or has none.
  Task<QueuePtr> add_to(std::shared_ptr<Queue> read, Session session, ScheddAddress address,
                        AttributeNames for_start, std::string among);

 private:
  [[nodiscard]] std::optional<std::string> jobs_to_ask_for(const IdleJobs& idle) const;
  Task<SourceResult<ByShape>> fetch_safely(const Queue& queue, Session session, ScheddAddress address,
                                           std::string among, std::string which);
  Task<SourceResult<ByShape>> fetch(const Queue& queue, JobQuery query, std::string which, bool searches);

  ByShape known_;
  AttributeNames for_start_;
  int reads_until_stale_ = 0;
  Count unreadable_jobs_ = 0;            // Outside any autocluster. Asking again would not bring these.
  std::optional<Screen> strict_screen_;  // Since a query failed.
  JobSet fatal_;
};

}  // namespace glidepath::condor
