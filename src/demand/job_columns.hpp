#pragma once

#include <optional>
#include <string_view>

#include "model/queue.hpp"
#include "model/resources.hpp"

namespace glidepath::demand {

/// A cluster whose schedd makes its jobs a few at a time. Each of them repeats the cluster's figures.
struct LateCluster {
  std::string_view digest;  // Names it within its schedd.
  double left = 0;
  double room = 0;  // Under max_materialize.

  [[nodiscard]] Count jobs_to_come() const {
    return static_cast<Count>(std::clamp(std::min(left, room), 0.0, 1e9));
  }
};

/// Where one queue has the attributes that tell its jobs' sizes. One that it was read without is undefined.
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
