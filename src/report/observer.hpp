#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "base/waiting.hpp"
#include "cycle/status.hpp"
#include "report/accounting/meter.hpp"
#include "report/accounting/wait_meter.hpp"
#include "report/health/problem_log.hpp"
#include "report/health/problem_tracker.hpp"
#include "report/monitor/history.hpp"
#include "report/observations.hpp"
#include "report/stored_json.hpp"

namespace glidepath::report {

/// Follows the cycles from a thread of its own, and keeps the sites' problems, the accounting and the
/// chart's history in state_dir. Nothing that goes wrong here is more than a warning.
class Observer {
 public:
  explicit Observer(Path state_dir) : state_dir_(std::move(state_dir)) {}

  /// Never waits for the disk. If that falls behind, the oldest cycle still waiting is lost.
  void take(cycle::CyclePtr cycle) { waiting_.put(std::move(cycle)); }

  /// For the chart, which also shows what the gate does between cycles.
  void note_status(const cycle::Status& status);

  /// With no error if it succeeded.
  void note_reload(std::optional<std::string> error);

  [[nodiscard]] ObservationsPtr observations() const;
  [[nodiscard]] monitor::ChartHistory history() const;

 private:
  void work(const std::stop_token& stopping);
  void publish(Observations latest);
  void restore();
  void observe(const cycle::Cycle& cycle);
  void save_problems_and_history();
  void log_saving(std::string_view what, const Result<>& outcome);

  // Only the thread uses these.
  Path state_dir_;
  StoredJson problems_file_{state_dir_ / "problems.json", health::ProblemTracker::format};
  StoredJson history_file_{state_dir_ / "history.json", monitor::ChartHistory::format};
  health::ProblemTracker tracker_;
  health::ProblemLog problem_log_;
  accounting::Meter meter_;
  accounting::WaitMeter wait_meter_;
  accounting::UsageStore usage_store_{state_dir_};
  std::set<std::string> looked_up_;  // Factory collectors whose last answer was sought in the records.
  Instant next_save_{};
  std::set<std::string_view> unsaved_;  // What the log has last said cannot be saved.

  Mailslot<cycle::CyclePtr> waiting_{2};  // Each holds a whole pool in memory.
  mutable std::mutex mutex_;
  ObservationsPtr observations_ = std::make_shared<Observations>();
  monitor::ChartHistory history_;
  std::atomic<bool> restored_ = false;
  Count charted_cycle_ = 0;                 // Only for `note_status`, which one thread calls.
  std::weak_ptr<const Decisions> charted_;  // Likewise.
  std::jthread thread_{[this](const std::stop_token& stopping) { work(stopping); }};
};

}  // namespace glidepath::report
