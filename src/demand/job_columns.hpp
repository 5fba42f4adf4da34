#pragma once

#include <optional>
#include <string_view>

#include "model/queue.hpp"
#include "model/resources.hpp"

namespace glidepath::demand {

/// A cluster under late materialisation. Each of its queued jobs carries the cluster's counts.
struct LateCluster {
  std::string_view digest;  // Names it within its schedd.
  double left = 0;
  double room = 0;  // Under max_materialize.

  [[nodiscard]] Count jobs_to_come() const {
    return static_cast<Count>(std::clamp(std::min(left, room), 0.0, 1e9));
  }
};

/// The columns of one queue that give a job's size. An attribute that was not queried reads as undefined.
struct JobColumns {
  using Column = std::optional<std::size_t>;
  static constexpr std::string_view undefined = "undefined";

  explicit JobColumns(const Queue& queue);

  static std::string_view cell(const JobShape& jobs, Column column) {
    return column ? std::string_view(jobs.cells[*column]) : undefined;
  }

  [[nodiscard]] JobSize size_of(const JobShape& jobs) const;
  [[nodiscard]] std::optional<LateCluster> late_cluster_of(const JobShape& jobs) const;

  Column cpus, memory, gpus, disk, autocluster, digest, submitted, materialized, most_at_once, paused;
};

}  // namespace glidepath::demand
