#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "demand/plan.hpp"
#include "safety/roster.hpp"

namespace glidepath::service {

/// What outlives a restart. docs/architecture.md describes the stored form.
struct State {
  static constexpr int format = 1;

  std::map<std::string, demand::GroupMemory> groups;
  safety::Roster roster;
  std::set<EntryId> removing;
  std::map<std::string, UnixTime> ignored_until;
  demand::Orders orders;

  /// Drops the orders whose time is up.
  void expire_orders(UnixTime now);
};

std::string encode(const State& state);
Result<State> decode_state(std::string_view text);

}  // namespace glidepath::service
