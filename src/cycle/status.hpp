#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cycle/cycle.hpp"
#include "cycle/leadership.hpp"
#include "model/decision.hpp"
#include "model/operator_orders.hpp"
#include "model/publish_result.hpp"
#include "safety/health.hpp"

namespace glidepath::cycle {

/// The supervisor's questions to its children.
struct RequestCounts {
  Count open = 0;
  Count replaced = 0;  // Actors that were stuck.
  Count overdue = 0;   // Ended by the supervisor's own timer, which only a bug or a stall allows.
};

/// How long the latest of each step took.
struct Timing {
  std::optional<Duration> observe, plan, gate, publish;
  std::map<SourceId, Duration> answers;  // Reads and publishes, failed ones too.
};

/// How the service stands. Cheap to make, so rendering it costs the supervisor nothing.
struct Status {
  config::ConfigPtr config;
  Now now;
  Count cycle = 0;
  std::vector<Reason> gate_reasons;
  std::map<SourceId, safety::SourceStatus> sources;
  CycleInputPtr input;     // Null before the first cycle.
  DecisionsPtr decisions;  // Likewise.
  bool revoked = false;    // The gate has closed since those decisions.
  std::map<std::string, std::shared_ptr<const PublishResult>> publish_results;
  std::map<SourceId, UnixTime> ignored_until;
  Orders orders;
  Warnings warnings;
  RequestCounts traffic;
  Timing timing{};

  /// The Factory collectors that a reload has dropped, until our requests are proven gone from them, with the
  /// latest failure to withdraw those.
  std::map<std::string, std::optional<Failure>> withdrawing{};
  Count dropped_log_lines = 0;
  CommandResults commands{};  // For `check`. Never rendered.
  std::optional<HaStatus> ha{};
  bool follows = false;  // It serves with `ha`, and leads nowhere.
};

/// What the sources, the plans and the latest publishes warn of, sorted and each once.
Warnings warnings_in(const Status& status, const Snapshot& snapshot, std::set<Warning> others);

}  // namespace glidepath::cycle
