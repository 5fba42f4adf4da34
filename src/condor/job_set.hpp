#pragma once

#include <compare>
#include <map>
#include <span>
#include <string>

#include "base/time.hpp"
#include "config/limits.hpp"
#include "model/row.hpp"

namespace glidepath::condor {

/// A schedd lets nobody make either part an expression.
struct JobId {
  Count cluster = 0;
  Count process = 0;

  /// From a row that begins with ClusterId and ProcId.
  static JobId of(const Row& row);
  auto operator<=>(const JobId&) const = default;
};

/// Jobs that a constraint is to name.
class JobSet {
 public:
  void add(JobId job) { add(job, job); }
  void add_cluster(Count cluster);

  /// Forgets each run of jobs that has none of these, which must be sorted.
  void keep_only_runs_with(std::span<const JobId> jobs);

  [[nodiscard]] bool contains(JobId job) const;
  [[nodiscard]] bool empty() const { return runs_.empty(); }

  /// Its constraint would soon be too long for a command line.
  [[nodiscard]] bool is_full() const { return runs_.size() >= most_runs; }

  /// A binary search, since the schedd puts it to every job.
  [[nodiscard]] std::string constraint() const;

 private:
  static constexpr std::size_t most_runs = 250;

  void add(JobId first, JobId last);

  std::map<JobId, JobId> runs_;  // From the first of each to its last.
};

}  // namespace glidepath::condor
