#pragma once

#include <deque>
#include <map>
#include <set>

#include "config/config.hpp"
#include "snapshot/offers.hpp"

namespace glidepath::safety {

/// Rule R11: lets only a few entries begin removing in each settle period.
class Budget {
 public:
  /// One entry in one cycle, over all groups.
  struct Claim {
    bool proposed = false;
    bool allowed = false;  // By every other rule.
    bool holds_pilots = false;
  };

  /// Takes the claims of a cycle in which every source was healthy.
  void settle_claims(const std::map<EntryId, Claim>& claims, const config::Safety& safety, Instant now);

  [[nodiscard]] const std::set<EntryId>& removing() const { return removing_; }
  void restore(std::set<EntryId> removing) { removing_ = std::move(removing); }

  /// For records/layout.hpp, whose rules apply.
  void serialize(auto& io) { io(removing_, waiting_since_, recent_starts_); }

 private:
  std::set<EntryId> removing_;
  std::map<EntryId, Instant> waiting_since_;
  std::deque<Instant> recent_starts_;
};

}  // namespace glidepath::safety
