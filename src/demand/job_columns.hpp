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
  double room = 0;       // Under max_materialize.
  double most_idle = 0;  // By max_idle.

  [[nodiscard]] Count jobs_to_come() const {
    // A negotiator starts at most the idle ones each time round, and a new pilot waits for about ten rounds.
    constexpr double rounds = 10;
    return static_cast<Count>(std::clamp(std::min({left, room, rounds * most_idle}), 0.0, 1e9));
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

  Column cpus, memory, gpus, disk, autocluster, digest, submitted, materialized, most_at_once, most_idle,
      paused;
};

}  // namespace glidepath::demand
