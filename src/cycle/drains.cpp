#include "cycle/drains.hpp"

#include <algorithm>

namespace glidepath::cycle {
namespace {

bool is_empty(const config::Group& group, const EntryPlan& plan, const Snapshot& snapshot) {
  const auto& id = plan.entry->id;
  const auto& client = snapshot.factories.at(id.collector)->client_status(group.client_name, id.name);
  const bool heard =
      client.published_max == 0 && client.counters[FactoryCounter::RequestedMaxGlideins].value_or(0) == 0;
  // An entry that none of our credentials fits never had a pilot, and will never get a count.
  const bool gone = plan.pilots ? plan.pilots->idle + plan.pilots->running == 0
                                : snapshot.skipped.contains({group.name, id});
  return heard && gone && plan.counts->slots.total == 0;
}

/// The Factory's count may be from before such an id had its request, so the id's own end is the proof.
bool has_earlier_id(const KnownIds& known, const GroupEntry& where) {
  const auto found = known.find(where);
  return found != known.end() && std::ranges::any_of(found->second, [](const KnownId& id) {
           return id.use == KnownId::Use::kept || id.use == KnownId::Use::leaking;
         });
}

}  // namespace

DrainWatch::DrainWatch(const std::set<CredentialAt>& uncounted) {
  for (const auto& credential : uncounted) usable_since_.emplace(credential, Instant::max());
}

std::set<CredentialAt> DrainWatch::uncounted(const Status& status) const {
  std::set<CredentialAt> found;
  for (const auto& [credential, since] : usable_since_) {
    const auto published = status.publish_results.find(credential.first);
    const bool is_configured =
        published == status.publish_results.end()
            ? std::ranges::contains(status.config->factories, credential.first, &config::Factory::collector)
            : published->second->expiries.all().contains(credential.second);
    if (is_configured && since > status.now.instant - status.config->safety.settle) found.insert(credential);
  }
  return found;
}

void DrainWatch::note_credentials(const Status& status) {
  for (const auto& [collector, published] : status.publish_results) {
    for (const auto& [id, validity] : published->expiries.all()) {
      // One that was never seen to be unusable has been counted all along.
      auto& since = usable_since_.try_emplace({collector, id}, Instant::min()).first->second;
      since = validity ? std::min(since, status.now.instant) : Instant::max();
    }
  }
}

/// A Factory counts only the pilots of credentials that have a request. One that has expired has none, so
/// its pilots may be there although the count is 0. That count stands for minutes after the repair.
bool DrainWatch::all_credentials_are_counted(const config::Group& group, const Entry& entry,
                                             const Status& status) const {
  if (!status.publish_results.contains(entry.id.collector)) return false;
  const auto trust_domain = entry.ad["GLIDEIN_TrustDomain"].string().value_or("Grid");
  return std::ranges::all_of(group.credentials, [&](const config::Credential& credential) {
    if (credential.trust_domain != trust_domain) return true;
    const auto since =
        usable_since_.find({entry.id.collector, {std::string(to_string(credential.type)), credential.name}});
    return since != usable_since_.end() && since->second <= status.now.instant - status.config->safety.settle;
  });
}

bool DrainWatch::is_finished(const Drain& drain, const Status& status, const Snapshot& snapshot) const {
  bool any = false;
  for (const auto& decision : status.decisions->groups) {
    const auto& group = *decision.group;
    if (!drain.scope.group.empty() && drain.scope.group != group.name) continue;
    const auto answers = [&](const std::string& collector) { return snapshot.factories.contains(collector); };
    if (decision.plan->visibility != Visibility::full || !std::ranges::all_of(group.factories, answers))
      return false;

    for (const auto& plan : decision.plan->entries) {
      if (!drain.scope.covers(group.name, *plan.entry)) continue;
      if (!is_empty(group, plan, snapshot) || !all_credentials_are_counted(group, *plan.entry, status) ||
          has_earlier_id(*status.decisions->ids, {group.name, plan.entry->id}))
        return false;
      any = true;
    }
  }
  return any;
}

}  // namespace glidepath::cycle
