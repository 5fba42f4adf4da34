#pragma once

#include <map>
#include <vector>

#include "demand/job_columns.hpp"
#include "demand/matchmaking/matchmaker.hpp"

/// Requests that are expressions over the slot, such as two to four cores.
namespace glidepath::demand {

/// One of a shape's ads, ready to be judged.
WrittenJob written_job(const Queue& queue, const JobColumns& columns, const JobShape& jobs, const RawAd* ad);

class VaryingRequests {
 public:
  explicit VaryingRequests(UnixTime now) : now_(now) {}

  /// `plain` is what the job's requests are without a slot. The result may point into this object.
  JobSize size_of(const WrittenJob& job, const JobSize& plain);

 private:
  [[nodiscard]] std::vector<Resources> by_free_cores(const RawAd& requests, const Resources& plain);

  UnixTime now_;
  Count steps_left_ = 5'000'000;
  std::map<std::uint64_t, std::vector<Resources>> known_;  // By a hash of the expressions.
};

}  // namespace glidepath::demand
