#include "cycle/known_ids.hpp"

#include <algorithm>

namespace glidepath::cycle {
namespace {

using Use = KnownId::Use;

/// A pilot that has run for this long without joining the pool never will.
constexpr Seconds time_to_join = std::chrono::hours{1};

/// The Factory gives one count for all of a group's ids, so only an empty queue shows that this id has none.
void watch_queue(KnownId& id, const EntryPlan& plan, const config::Config& config) {
  const bool has_no_queue = !id.may_have_queue(config.safety) || id.since_asked > longest_queueing ||
                            (id.use != Use::uncounted && plan.pilots && plan.pilots->idle == 0);
  id.without_queue = has_no_queue ? id.without_queue + config.interval : Seconds{0};
}

bool is_gone(const KnownId& id, const EntryPlan& plan, const config::Safety& safety) {
  const auto& slots = plan.counts.value().slots;
  const auto own = slots.by_credential.find(id.id);
  if (id.may_have_queue(safety) || (own != slots.by_credential.end() && own->second.pilots > 0)) return false;
  // Pilots at an entry with no known id would be taken for a predecessor's.
  if (id.use <= Use::current && slots.pilots + (plan.pilots ? plan.pilots->running : 0) > 0) return false;
  const bool all_have_joined =
      id.use != Use::uncounted && plan.pilots && plan.pilots->running <= slots.pilots;
  return all_have_joined || id.without_queue > safety.settle + time_to_join;
}

}  // namespace

bool note_published(KnownIds& known, const KnownIds& published) {
  bool any_new = false;
  for (const auto& [where, ids] : published) {
    auto& ours = known[where];
    for (const auto& id : ids) {
      const auto same = std::ranges::find_if(ours, [&](const KnownId& each) { return each.is(id); });
      if (same == ours.end()) {
        ours.push_back(id);
        any_new = true;
      } else if (id.use == Use::asking) {
        *same = id;
      } else {
        same->use = id.use;
      }
    }
  }
  return any_new;
}

void age(KnownIds& known, const Decisions& decisions) {
  const auto& config = *decisions.config;
  for (auto& [where, ids] : known) {
    for (auto& id : ids) id.since_asked += config.interval;
  }
  const auto forget = [&](KnownIds::iterator at, const auto& is_over) {
    // An empty list has a meaning of its own, so it stays only if it was empty before.
    return std::erase_if(at->second, is_over) > 0 && at->second.empty() ? known.erase(at) : std::next(at);
  };
  for (const auto& [group, plan, entries] : decisions.groups) {
    if (plan->visibility != Visibility::full) continue;
    for (const auto& entry : plan->entries) {
      const auto at = known.find({group->name, entry.entry->id});
      if (at == known.end()) continue;
      for (auto& id : at->second) watch_queue(id, entry, config);
      forget(at, [&](const KnownId& id) { return is_gone(id, entry, config.safety); });
    }
  }
  for (auto at = known.begin(); at != known.end();)
    at = forget(at, [](const KnownId& id) { return id.since_asked > longest_queueing + longest_run; });
}

std::set<GroupEntry> leaking(const KnownIds& known) {
  std::set<GroupEntry> found;
  for (const auto& [where, ids] : known) {
    if (std::ranges::contains(ids, Use::leaking, &KnownId::use)) found.insert(found.end(), where);
  }
  return found;
}

}  // namespace glidepath::cycle
