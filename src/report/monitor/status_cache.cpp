#include "report/monitor/status_cache.hpp"

#include <utility>

namespace glidepath::monitor {
namespace {

/// A cycle waits one interval for its tick and one for its sources. Its plans then have their own deadlines,
/// and a lease is longer than two of those.
Duration longest_cycle(const config::Config& config) { return 2 * config.interval + config.safety.lease; }

}  // namespace

void StatusCache::mark_polled(Instant now) {
  const std::scoped_lock lock(mutex_);
  unanswered_since_ = now;
}

void StatusCache::note_answer(cycle::Status status) {
  auto latest = std::make_shared<const cycle::Status>(std::move(status));
  StatusPtr previous;  // Outlives the lock, since it may be the last to hold a whole pool's snapshot.
  const std::scoped_lock lock(mutex_);
  previous = std::exchange(status_, latest);
  unanswered_since_.reset();

  const bool cycled = latest->cycle != (previous ? previous->cycle : 0);
  // A reload starts its cycle anew, and perhaps with a shorter interval.
  if (cycled || !previous || previous->config != latest->config) last_progress_ = latest->now.instant;
}

void StatusCache::forget_answer() {
  const std::scoped_lock lock(mutex_);
  status_.reset();
}

Result<> StatusCache::liveness(Instant now) const {
  const std::scoped_lock lock(mutex_);
  if (unanswered_since_ && now - *unanswered_since_ > patience_)
    return fail("the supervisor has not answered for {}", format_duration(now - *unanswered_since_));
  if (!status_) return {};
  const auto idle = status_->now.instant - last_progress_;
  if (idle > longest_cycle(*status_->config) + patience_)
    return fail("no cycle has ended for {}", format_duration(idle));
  return {};
}

Result<StatusCache::StatusPtr> StatusCache::status(Instant now) const {
  return liveness(now).and_then([&]() -> Result<StatusPtr> {
    const std::scoped_lock lock(mutex_);
    if (!status_) return fail("the service is starting");
    return status_;
  });
}

}  // namespace glidepath::monitor
