#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cycle/saved_state.hpp"

namespace glidepath::cycle {

/// An operator's command that changes the state.
struct OperatorCommand {
  NESTED_NAMED_ENUM(Verb, ignore, heed, down, up, drain, drain_all, cancel_drain, schedule, budget)

  Verb verb = Verb::down;
  std::string source{};
  std::optional<SourceId::Kind> kind{};  // Needed if a schedd and a Factory's collector share that name.
  Scope scope{};
  std::optional<Seconds> duration{};
  std::vector<Downtime> periods{};  // For `schedule`, which gives each the scope and the reason.
  std::string reason{};             // For `down` and `schedule`.
  std::string tier{};               // For `budget`, like the next.
  double spent = 0;
};

/// Returns what to tell the operator.
Result<std::string> apply(const OperatorCommand& command, const config::Config& config, UnixTime now,
                          State& state);

/// Reads GlideinWMS's downtime file: lines of START and END, in ISO 8601 with an offset. END may be None.
Result<std::vector<Downtime>> parse_downtime_file(std::string_view bytes);

/// Such as "entry E1 in group main" or "site CERN*".
std::string describe(const Scope& scope);

}  // namespace glidepath::cycle
