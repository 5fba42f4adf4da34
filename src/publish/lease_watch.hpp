#pragma once

#include <map>

#include "model/decision.hpp"

namespace glidepath::publish {

/// Notices a Factory that cannot read leases. It takes each for NO, and reports nothing.
class LeaseWatch {
 public:
  /// Call it with the decisions of each publish. Returns the warnings that hold now.
  Warnings observe(const Decisions& decisions, const config::Factory& factory, Instant now);

  /// Call it when the removals are revoked, since they then no longer stand.
  void forget() { ignored_.clear(); }

 private:
  /// A removal that has stood, with queued pilots to remove, and without a fall in their number.
  struct IgnoredRemoval {
    Instant since;
    Count queued;
  };
  std::map<GroupEntry, IgnoredRemoval> ignored_;
};

}  // namespace glidepath::publish
