#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "safety/health.hpp"
#include "wire/requests.hpp"

namespace glidepath::service {

/// What a publish has to tell, besides that it was proven.
struct Receipt {
  wire::Omissions omissions;
  std::vector<std::string> warnings;
  credentials::Expiries expiries{};
};

/// The supervisor's questions to its children.
struct Traffic {
  Count asked = 0;
  Count answered = 0;
  Count overdue = 0;  // Ended by the supervisor's own timer, which only a bug or a stall allows.
};

/// How long the latest of each step took.
struct Timing {
  std::optional<Duration> observe, plan, gate, publish;
  std::map<safety::SourceId, Duration> answers;  // Reads and publishes, failed ones too.
};

/// How the service stands. Cheap to make, so rendering it costs the supervisor nothing.
struct Report {
  config::ConfigPtr config;
  Now now;
  Count cycle = 0;
  std::vector<safety::Reason> gate_reasons;
  std::map<safety::SourceId, safety::Standing> sources;
  wire::DecisionsPtr decisions;  // Null before the first cycle.
  bool revoked = false;          // The gate has closed since those decisions.
  bool asleep = false;           // A standby whose primary is there.
  std::map<std::string, std::shared_ptr<const Receipt>> receipts;
  std::map<std::string, UnixTime> ignored_until;
  demand::Orders orders;
  std::vector<std::string> warnings;
  Traffic traffic;
  Timing timing{};
  credentials::CommandResults commands{};  // For `check`. Never rendered.
};

enum class Detail : std::uint8_t {
  full,
  brief,  // No entries and few warnings, so it stays small whatever the pool's size.
};

/// The form that `status --json` and `plan --json` print. docs/monitoring.md lists its fields.
std::string to_json(const Report& report, Detail detail = Detail::full);

}  // namespace glidepath::service
