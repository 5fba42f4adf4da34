#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "base/time.hpp"

namespace glidepath::simulation {

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The settings of one run.
struct Settings {
  Seconds interval{10};
  Seconds query_timeout{4};
  Seconds settle{50};
  Seconds lease{45};
  Seconds warmup{40};
  Seconds patience{60};
  int budget_percent = 100;
  std::string removal_type = "idle";
  bool track_requests = true;
  bool second_factory_leases = true;
  bool packing = false;
  int max_idle = 8;  // At each entry, at the start. A reload may raise it.
};

/// What is true of the service's own surroundings.
struct Circumstances {
  bool running = false;
  bool disk_full = false;
  bool disk_stalled = false;
  bool log_stalled = false;
  bool out_of_processes = false;
  bool actor_stuck = false;
  bool planner_throws = false;
  bool has_second_writer = false;
  bool two_groups = false;
  bool may_drain = false;  // From the command until the status has shown that the drain is over.
  bool disturbed = false;  // By any fault at all.
  bool uses_second_factory = true;
  std::map<std::string, Duration> ignored_until;
  std::set<std::string> lacks_token;  // For these Factories.
};

}  // namespace glidepath::simulation
