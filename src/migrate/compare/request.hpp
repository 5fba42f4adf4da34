#pragma once

#include <array>
#include <map>
#include <set>
#include <string>

#include "base/classad/value.hpp"
#include "config/limits.hpp"

/// Glidepath's requests beside those of a live Python Frontend. docs/guide/migration.md describes the result.
namespace glidepath::compare {

/// A figure that a request carries for monitoring, and that its numbers follow from.
struct Figure {
  const char* attribute;  // Without the GlideinMonitor prefix.
  const char* words;
  bool per_credential;  // Otherwise each of an entry's requests gives the whole.
};

inline constexpr std::array figures{
    Figure{"IdleAll", "idle jobs", false},         Figure{"Idle", "idle jobs on uncurbed schedds", false},
    Figure{"OldIdle", "jobs idle for 10m", false}, Figure{"GlideinsTotal", "slots", true},
    Figure{"GlideinsIdle", "idle slots", true},    Figure{"GlideinsRunning", "busy slots", true},
};

/// What one group asks of one entry, over all of its credentials.
struct Request {
  Count idle = 0;
  Count max = 0;
  Removal removal = Removal::no;
  Count margin = 0;
  std::set<std::string> credentials{};     // The ids that begin the ads' names.
  std::map<std::string, Count> counted{};  // By a figure's attribute. Lacks those that were not given.

  /// Adds one credential's figures, which are named as in its ad but for `prefix`.
  void count(const Ad& statistics, std::string_view prefix);

  [[nodiscard]] bool has_numbers_of(const Request& other) const {
    return idle == other.idle && max == other.max;
  }

  /// A margin means nothing without a removal.
  [[nodiscard]] bool has_removal_of(const Request& other) const {
    return removal == other.removal && (removal == Removal::no || margin == other.margin);
  }
};

}  // namespace glidepath::compare
