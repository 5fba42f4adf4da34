#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "service/state.hpp"

namespace glidepath::service {

/// An operator's command that changes the state.
struct Instruction {
  enum class Verb : std::uint8_t { ignore, heed, down, up, drain, drain_all, cancel_drain, schedule };

  Verb verb = Verb::down;
  std::string source{};
  demand::Scope scope{};
  std::optional<Seconds> duration{};
  std::vector<demand::Downtime> periods{};  // For `schedule`, which gives each the scope above.
};

/// Returns what to tell the operator. With no `entries` known, any entry's name is taken on trust.
Result<std::string> obey(const Instruction& instruction, const config::Config& config,
                         const std::set<EntryId>& entries, UnixTime now, State& state);

/// Reads GlideinWMS's downtime file: lines of START and END, in ISO 8601 with an offset. END may be None.
Result<std::vector<demand::Downtime>> parse_downtime_file(std::string_view text);

/// Such as "entry E1 in group main".
std::string describe(const demand::Scope& scope);

}  // namespace glidepath::service
