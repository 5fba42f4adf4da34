#pragma once

#include <utility>
#include <vector>

#include "config/limits.hpp"

namespace glidepath {

/// One entry's part of a class of jobs. A job that matches k entries gives each 1/k of itself.
///
/// Kept as fractions: a floating-point sum can land just above a whole number, and would then ask
/// for one pilot more or fewer depending on the order of the jobs.
class JobShare {
 public:
  void add(Count jobs, double their_cpus, Count entries_matched);

  /// The jobs that match this entry.
  [[nodiscard]] Count jobs() const { return jobs_; }

  /// Those that match no other.
  [[nodiscard]] Count jobs_only_here() const;

  /// The sum of the parts, rounded up.
  [[nodiscard]] Count proportional() const { return scaled(1, 1); }

  /// The pilots of this size that the share would fill, at the jobs' mean size.
  [[nodiscard]] Count pilots(Count cpus_per_pilot) const;

 private:
  [[nodiscard]] Count scaled(double numerator, double denominator) const;

  std::vector<std::pair<Count, Count>> jobs_by_entries_matched_;
  Count jobs_ = 0;
  double cpus_ = 0;
};

}  // namespace glidepath
