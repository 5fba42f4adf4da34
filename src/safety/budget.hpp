#pragma once

#include <deque>
#include <map>
#include <optional>

#include "config/config.hpp"
#include "model/factory.hpp"

namespace glidepath::safety {

/// Rule R11: lets only a few begin removing in each settle period. A turn belongs to one group at one entry.
struct Budget {
  struct Claim {
    bool needs_turn = false;  // It proposes a removal, and has a surplus or an unknown count.
    bool allowed = false;     // By every other rule.
    bool holds_pilots = false;
    Count surplus = 0;  // As far as it is known.
  };

  struct Turn {
    std::optional<Count> covers{};  // The surplus that it is for. A turn stored without one takes the next.
    std::optional<Instant> smaller_since{};  // Since when the surplus has been under half of that.
    std::optional<Instant> unneeded_since{};
  };

  /// Takes the claims of a cycle in which every source was healthy. `unseen` are the groups that could not
  /// see enough to make any, which costs them neither a turn nor a place in the line.
  void settle_claims(const std::map<GroupEntry, Claim>& claims, const std::set<std::string>& unseen,
                     const config::Safety& safety, Instant now);

  /// For a cycle in which a source was failing: nobody can say that a turn went unneeded then.
  void pause();

  void end_turns_of(const std::string& group);

  std::map<GroupEntry, Turn> turns;
  std::map<GroupEntry, Instant> waiting_since;
  std::deque<Instant> recent_starts;
};

}  // namespace glidepath::safety
