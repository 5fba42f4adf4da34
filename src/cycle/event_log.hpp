#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cycle/status.hpp"

namespace glidepath::cycle {

/// Writes the service's log. It tells of changes, and no fault floods it: one that lasts is recalled
/// hourly, one that flaps is told late, and one that strikes a thousand entries is summed up.
class EventLog {
 public:
  void source(const SourceId& source, const Failure* now_failing);
  void gate(const std::vector<Reason>& reasons);
  void cycle(const Status& report);

 private:
  struct Event;

  /// How many of `wanted` lines on a topic may be written now. The allowance returns with time.
  Count allow(const std::string& topic, Count wanted);

  void catch_up_on_sources(const Status& report, bool recall);
  void log_budgets(const Status& report);
  void log_events(const Status& report);
  void log_figures(const Status& report, bool recall);
  void log_event(const Event& event, std::set<std::string>& told);

  Instant now_{};  // Of the latest cycle.
  std::optional<Instant> recall_at_;
  std::map<std::string, Instant> allowance_whole_at_;

  // What the log last said.
  std::map<SourceId, Failure> failing_;
  std::optional<std::set<std::string>> gate_causes_;
  std::map<std::string, BudgetState> budgets_;  // By tier.
  std::set<std::string> told_;
  std::string figures_;
};

}  // namespace glidepath::cycle
