#include "safety/surplus.hpp"

#include <algorithm>

namespace glidepath::safety {
namespace {

const ClientStatus& status_of(const config::Group& group, const EntryId& entry, const Snapshot& snapshot) {
  return snapshot.factories.at(entry.collector)->client_status(group.client_name, entry.name);
}

bool share_a_class(const config::Group& a, const config::Group& b) {
  const auto class_of = &config::Credential::security_class;
  return a.security_name == b.security_name &&
         std::ranges::find_first_of(a.credentials, b.credentials, {}, class_of, class_of) !=
             a.credentials.end();
}

}  // namespace

std::optional<Reason> why_no_surplus(const EntryDecision& decision, Removal level, const config::Group& group,
                                     const Snapshot& snapshot) {
  const auto& pilots = decision.plan->pilots;
  if (!pilots) return std::nullopt;
  const bool each_gets_all = group.credential_policy.sharing == config::CredentialPolicy::Sharing::each;
  const auto copies =
      each_gets_all ? std::max<Count>(status_of(group, decision.id(), snapshot).published_requests, 1) : 1;
  if (pilots->idle > copies * decision.idle + decision.margin) return std::nullopt;
  if (level == Removal::all && pilots->idle + pilots->running > copies * decision.max + decision.margin)
    return std::nullopt;
  return Reason{Reason::Kind::no_surplus, "entry " + decision.id().name,
                fmt::format("the group has {} pilots queued, for a request of {} and a margin of {}",
                            pilots->idle, copies * decision.idle, decision.margin),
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
      if (&other == group || !share_a_class(*group, other)) continue;
      for (auto& entry : entries) {
        if (entry.permit && entry.plan->removal.cause != Proposal::Cause::drain)
          entry.margin += queued_by(other, entry.id());
      }
    }
  }
}

}  // namespace glidepath::safety
