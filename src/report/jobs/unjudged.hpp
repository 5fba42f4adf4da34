#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>

#include "model/queue.hpp"

namespace glidepath::report {

/// Finds the jobs whose Requirements say neither yes nor no to any pilot. The planner tries any entry for
/// them, which is no evidence that they will run.
class UnjudgedJobs {
 public:
  explicit UnjudgedJobs(UnixTime now) : now_(now) {}

  /// Empty if the lot's Requirements can be evaluated, or if one cycle's allowance of work is used up.
  std::string_view why(const JobShape& shape, std::uint32_t lot);

 private:
  bool can_be_evaluated(const RawAd& job);

  UnixTime now_;
  Count steps_left_ = 2'000'000;
  boost::unordered_flat_map<const RawAd*, bool> known_;
};

}  // namespace glidepath::report
