#pragma once

#include "cycle/status.hpp"

namespace glidepath::cycle {

/// Tells when a drain has done its work.
class DrainWatch {
 public:
  /// Takes what `uncounted` said before a restart.
  explicit DrainWatch(const std::set<CredentialAt>& uncounted = {});

  /// Call it in every cycle, with a drain or without.
  void note_credentials(const Status& status);

  /// The credentials that are unusable, or were until so lately that a Factory's count may still lack their
  /// pilots.
  [[nodiscard]] std::set<CredentialAt> uncounted(const Status& status) const;

  /// Whether every Factory has seen the drain's request, and reports that all its pilots are gone.
  [[nodiscard]] bool is_finished(const Drain& drain, const Status& status, const Snapshot& snapshot) const;

 private:
  [[nodiscard]] bool all_credentials_are_counted(const config::Group& group, const Entry& entry,
                                                 const Status& status) const;

  std::map<CredentialAt, Instant> usable_since_;
};

}  // namespace glidepath::cycle
