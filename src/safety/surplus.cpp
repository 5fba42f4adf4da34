#include "safety/surplus.hpp"

#include <algorithm>

namespace glidepath::safety {
namespace {

const ClientStatus& status_of(const config::Group& group, const EntryId& entry, const Snapshot& snapshot) {
  return snapshot.factories.at(entry.collector)->client_status(group.client_name, entry.name);
}

}  // namespace

Count copies_of_request(const config::Group& group, const EntryId& entry, const Snapshot& snapshot) {
  if (group.credential_policy.sharing != config::CredentialPolicy::Sharing::each) return 1;
  return std::max<Count>(status_of(group, entry, snapshot).published_requests, 1);
}

std::optional<Count> surplus_of(const EntryDecision& decision, Removal level, Count copies) {
  return decision.plan->pilots.transform([&](const PilotCounts& pilots) {
    const auto queued = pilots.idle - copies * decision.idle;
    const auto in_all = level == Removal::all ? pilots.idle + pilots.running - copies * decision.max : 0;
    return std::max<Count>(std::max(queued, in_all) - decision.margin, 0);
  });
}

Reason no_surplus(const EntryDecision& decision, Count copies) {
  return {Reason::Kind::no_surplus, "entry " + decision.id().name,
          fmt::format("the group has {} pilots queued, for a request of {} and a margin of {}",
                      decision.plan->pilots.value().idle, copies * decision.idle, decision.margin),
          "nothing needs doing"};
}

void cover_other_groups(Decisions& decisions, const Snapshot& snapshot) {
  if (decisions.groups.size() < 2 || decisions.totals().removing == 0) return;
  std::map<GroupEntry, Count> requested;
  for (const auto& [group, plan, entries] : decisions.groups) {
    for (const auto& entry : entries) requested[{group->name, entry.id()}] = entry.idle;
  }
  const auto queued_by = [&](const config::Group& group, const EntryId& entry) {
    const auto& pilots = status_of(group, entry, snapshot).pilots;
    return pilots ? pilots->idle : requested[{group.name, entry}];
  };
  for (auto& [group, plan, entries] : decisions.groups) {
    for (const auto& other : decisions.config->groups) {
      if (&other == group || !config::share_a_class(*group, other)) continue;
      for (auto& entry : entries) {
        if (entry.permit && entry.plan->removal.cause != Proposal::Cause::drain)
          entry.margin += queued_by(other, entry.id());
      }
    }
  }
}

}  // namespace glidepath::safety
