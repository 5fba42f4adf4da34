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

void StatusCache::note_answer(cycle::Status report) {
  auto latest = std::make_shared<const cycle::Status>(std::move(report));
  ReportPtr previous;  // Outlives the lock, since it may be the last to hold a whole pool's snapshot.
  const std::scoped_lock lock(mutex_);
  previous = std::exchange(report_, latest);
  unanswered_since_.reset();

  const bool cycled = latest->cycle != (previous ? previous->cycle : 0);
  // A reload starts its cycle anew, and perhaps with a shorter interval.
  if (cycled || !previous || previous->config != latest->config) last_progress_ = latest->now.instant;
}

void StatusCache::forget_answer() {
  const std::scoped_lock lock(mutex_);
  report_.reset();
}

Result<> StatusCache::liveness(Instant now) const {
  const std::scoped_lock lock(mutex_);
  if (unanswered_since_ && now - *unanswered_since_ > patience_)
    return fail("the supervisor has not answered for {}", format_duration(now - *unanswered_since_));
  if (!report_) return {};
  const auto idle = report_->now.instant - last_progress_;
  if (idle > longest_cycle(*report_->config) + patience_)
    return fail("no cycle has ended for {}", format_duration(idle));
  return {};
}

Result<StatusCache::ReportPtr> StatusCache::report(Instant now) const {
  return liveness(now).and_then([&]() -> Result<ReportPtr> {
    const std::scoped_lock lock(mutex_);
    if (!report_) return fail("the service is starting");
    return report_;
  });
}

}  // namespace glidepath::monitor
