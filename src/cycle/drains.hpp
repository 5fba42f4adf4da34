#pragma once

#include "cycle/status.hpp"

namespace glidepath::cycle {

/// Tells when a drain has done its work.
class DrainWatch {
 public:
  /// Call it in every cycle, with a drain or without.
  void note_credentials(const Status& status);

  /// Whether every Factory has seen the drain's request, and reports that all its pilots are gone.
  [[nodiscard]] bool is_finished(const Drain& drain, const Status& status, const Snapshot& snapshot) const;

 private:
  [[nodiscard]] bool all_credentials_are_counted(const config::Group& group, const Entry& entry,
                                                 const Status& status) const;

  std::map<std::pair<std::string, Expiries::Id>, Instant> usable_since_;  // By Factory collector.
};

}  // namespace glidepath::cycle
