#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.hpp"

namespace glidepath::accounting {

/// Jobs of one shape that began to run between two reads. Points into their queue.
struct StartedJobs {
  const JobShape* shape;
  std::vector<std::optional<Seconds>> waits{};
};

/// Finds each start of a job once. It compares only times of the job's own schedd, whose clock may be wrong.
class StartFinder {
 public:
  using BySchedd = std::map<std::string, std::vector<StartedJobs>>;

  /// The starts since the previous call, at each schedd that has answered both times.
  BySchedd advance(const Snapshot& snapshot);

 private:
  struct Read {
    UnixTime began = 0;
    boost::unordered_flat_set<std::uint64_t>
        later_runs{};  // Those that it listed, and that started no earlier.
  };

  std::map<std::string, Read> reads_;
};

}  // namespace glidepath::accounting
