#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "service/state.hpp"

namespace glidepath::service {

/// An operator's command that changes the state.
struct Instruction {
  enum class Verb : std::uint8_t { ignore, heed, down, up, drain, drain_all, cancel_drain };

  Verb verb = Verb::down;
  std::string source{};
  demand::Scope scope{};
  std::optional<Seconds> duration{};
};

/// Returns what to tell the operator. With no `entries` known, any entry's name is taken on trust.
Result<std::string> obey(const Instruction& instruction, const config::Config& config,
                         const std::set<EntryId>& entries, UnixTime now, State& state);

/// Such as "entry E1 in group main".
std::string describe(const demand::Scope& scope);

}  // namespace glidepath::service
