#pragma once

#include <map>
#include <set>
#include <string>

#include "base/enum.hpp"
#include "base/time.hpp"
#include "model/factory.hpp"
#include "model/pool.hpp"
#include "model/queue.hpp"

namespace glidepath {

/// How much of its world a group can see.
NAMED_ENUM(Visibility, full,
           partial,  // Some of its schedds are failing, or the pool collector is young.
           blind)    // The pool collector is failing, or all of its schedds are.

/// The proven answers that one cycle works from, shared by all groups.
struct Snapshot {
  PoolPtr pool;                                    // Null while it fails.
  std::map<std::string, QueuePtr> queues;          // Likewise, for every schedd that counts.
  std::map<std::string, FactoryAdsPtr> factories;  // Only those that answer.
  SkippedEntries skipped;                          // In the latest publish to each.
  std::set<GroupEntry> leaking;  // Where pilots that were queued under an earlier id carry the submit token.

  [[nodiscard]] Visibility visibility_of(const config::Group& group) const {
    bool some = false;
    bool all = true;
    for (const auto& [schedd, queue] : queues) {
      if (!group.schedds.include(schedd)) continue;
      some |= queue != nullptr;
      all &= queue != nullptr;
    }
    if (!pool || !some) return Visibility::blind;
    return all && !pool->young ? Visibility::full : Visibility::partial;
  }
};

}  // namespace glidepath
