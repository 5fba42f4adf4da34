#include "monitor/board.hpp"

namespace glidepath::monitor {
namespace {

/// A cycle waits one interval for its tick and one for its sources, and gives its plans a lease's time.
Duration longest_cycle(const config::Config& config) { return 2 * config.interval + config.safety.lease; }

}  // namespace

void Board::note_question(Instant now) {
  const std::scoped_lock lock(mutex_);
  unanswered_since_ = now;
}

void Board::note_answer(service::Report report) {
  auto latest = std::make_shared<const service::Report>(std::move(report));
  ReportPtr previous;  // Outlives the lock, since it may be the last to hold a whole pool's snapshot.
  const std::scoped_lock lock(mutex_);
  previous = std::exchange(report_, latest);
  unanswered_since_.reset();

  const bool cycled = latest->cycle != (previous ? previous->cycle : 0);
  // A reload starts its cycle anew, and perhaps with a shorter interval.
  if (cycled || !previous || previous->config != latest->config) last_progress_ = latest->now.instant;
  history_.add_gate(latest->now.unix_time, latest->gate_reasons);
  if (cycled) history_.add_cycle(latest->now.unix_time, to_json(*latest, service::Detail::brief));
}

void Board::forget_answer() {
  const std::scoped_lock lock(mutex_);
  report_.reset();
  history_ = {};
}

Result<> Board::liveness(Instant now) const {
  const std::scoped_lock lock(mutex_);
  if (unanswered_since_ && now - *unanswered_since_ > patience_)
    return fail("the supervisor has not answered for {}", format_duration(now - *unanswered_since_));
  if (!report_) return {};
  const auto idle = report_->now.instant - last_progress_;
  if (idle > longest_cycle(*report_->config) + patience_)
    return fail("no cycle has ended for {}", format_duration(idle));
  return {};
}

Result<Board::ReportPtr> Board::report(Instant now) const {
  return liveness(now).and_then([&]() -> Result<ReportPtr> {
    const std::scoped_lock lock(mutex_);
    if (!report_) return fail("the service is starting");
    return report_;
  });
}

History Board::history() const {
  const std::scoped_lock lock(mutex_);
  return history_;
}

}  // namespace glidepath::monitor
