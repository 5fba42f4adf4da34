#pragma once

#include "report/health/problem.hpp"

namespace glidepath::health {

/// Logs when a problem begins and ends. One that comes and goes is logged once an hour, and one that
/// strikes many entries at once is summed up.
class ProblemLog {
 public:
  void update(const Problems& problems, UnixTime now);

 private:
  struct Logged {
    UnixTime at = 0;
    bool ended = false;
  };

  std::map<std::pair<GroupEntry, ProblemKind>, Logged> logged_;
};

}  // namespace glidepath::health
