#pragma once

#include <algorithm>
#include <map>
#include <optional>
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

struct Spending;

/// The proven answers that one cycle works from, shared by all groups.
struct Snapshot {
  PoolPtr pool;                                    // Null while it fails.
  std::map<std::string, QueuePtr> queues;          // Likewise, for every schedd that counts.
  std::map<std::string, FactoryAdsPtr> factories;  // Only those that answer.
  SkippedEntries skipped;                          // In the latest publish to each.
  std::set<GroupEntry> leaking;  // Where pilots that were queued under an earlier id carry the submit token.
  std::set<std::string> ignored_schedds;  // Those that give no answer, and that the planner does without.
  std::shared_ptr<const Spending> spending{};  // Null stands for an empty ledger that need not be stored.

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

  /// Otherwise its counts of jobs are lower bounds, even if the planner takes its view for a full one.
  [[nodiscard]] bool has_all_jobs_of(const config::Group& group) const {
    const auto is_read = [&](const std::string& schedd) { return group.schedds.include(schedd); };
    return visibility_of(group) == Visibility::full && std::ranges::none_of(ignored_schedds, is_read);
  }

  /// Likewise for its counts of slots.
  [[nodiscard]] bool has_all_slots_of(const config::Group& group) const {
    const auto may_be_ours = [&](const auto& unreadable) {
      return unreadable.first.client.empty() || unreadable.first.client == group.client_name;
    };
    return pool && !pool->young && std::ranges::none_of(pool->skipped, may_be_ours);
  }

  /// The collector of the first of its Factories that fails or shows no entry, so that the group may have
  /// more entries than are seen. A collector that has restarted is empty until its Factory's next cycle.
  [[nodiscard]] std::optional<std::string> unseen_factory_of(const config::Group& group) const {
    for (const auto& collector : group.factories) {
      const auto found = factories.find(collector);
      if (found == factories.end() || found->second->entries.empty()) return collector;
    }
    return std::nullopt;
  }
};

}  // namespace glidepath
