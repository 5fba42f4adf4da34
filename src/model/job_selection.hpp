#pragma once

#include <optional>
#include <string>

#include "base/result.hpp"
#include "model/queue.hpp"

namespace glidepath {

/// One job, or all of a cluster.
struct JobSelection {
  Count cluster = 0;
  std::optional<Count> process{};

  /// Takes CLUSTER.PROCESS, or CLUSTER.
  static Result<JobSelection> parse(std::string_view text);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool covers(std::string_view job_id) const;
};

/// What one schedd has of those.
struct SelectedJobs {
  QueuePtr live;  // The idle and the running.
  Count held = 0;
  Count suspended = 0;
  Count leaving = 0;  // Removed, completed, or sending their output.
  Count unmaterialized = 0;
};

}  // namespace glidepath
