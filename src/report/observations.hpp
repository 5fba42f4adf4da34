#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/decision.hpp"
#include "report/accounting/usage.hpp"
#include "report/health/problem.hpp"

namespace glidepath::report {

/// What the supervisor does not know, mostly because only a run of cycles shows it. It is joined with the
/// supervisor's status when that is rendered.
struct Observations {
  struct LastAnswer {
    DecisionsPtr decisions;
    UnixTime time = 0;
  };

  struct LastQueue {
    QueuePtr queue;
    UnixTime time = 0;
  };

  health::Problems problems;
  std::map<std::string, LastAnswer> last_answers;       // Of the latest cycle in which each Factory answered.
  accounting::Usage usage;                              // Since the start.
  Count unknown_seconds = 0;                            // Likewise.
  std::map<std::string, Count> unknown_wait_seconds{};  // Likewise, by group.
  std::optional<std::string> reload_error{};            // Of the latest reload.
  std::map<std::string, LastQueue> last_queues{};       // Of each schedd that has answered within a day.
};
using ObservationsPtr = std::shared_ptr<const Observations>;

}  // namespace glidepath::report
