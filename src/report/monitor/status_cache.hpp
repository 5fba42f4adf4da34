#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "cycle/status.hpp"

namespace glidepath::monitor {

/// The supervisor's latest status, and whether it is still at work. Clients read this and never ask the
/// supervisor, so their number makes no difference to it. Safe to call from any thread.
class StatusCache {
 public:
  using StatusPtr = std::shared_ptr<const cycle::Status>;

  /// `patience` is how long the supervisor may take to answer.
  explicit StatusCache(Duration patience) : patience_(patience) {}

  void mark_polled(Instant now);
  void note_answer(cycle::Status status);

  /// For when nobody asks any more, and the status would only grow old.
  void forget_answer();

  /// The one rule for /healthz and systemd's watchdog.
  /// Fails if the supervisor has stopped answering, or answers but ends no cycle. A source that fails
  /// causes neither, since every wait in a cycle has a deadline.
  [[nodiscard]] Result<> liveness(Instant now) const;

  /// Fails unless the service is alive and has answered: an old status must not pass for the present.
  [[nodiscard]] Result<StatusPtr> status(Instant now) const;

 private:
  Duration patience_;
  mutable std::mutex mutex_;
  std::optional<Instant> unanswered_since_;
  StatusPtr status_;
  Instant last_progress_;
};

}  // namespace glidepath::monitor
