#include "publish/lease_watch.hpp"

#include <set>

#include "publish/credentials/factory_version.hpp"

namespace glidepath::publish {
namespace {

/// Whether a Factory that reads this request must remove some of the group's queued pilots.
bool must_remove(const EntryDecision& decision, const config::Group& group) {
  // WAIT spares the pilots that have reached the site, which may be all of them.
  if (!decision.plan->pilots || decision.removal_sent() < Removal::idle) return false;
  const bool each_asks_all = group.credential_policy.sharing == config::CredentialPolicy::Sharing::each;
  const auto wanted = decision.idle * (each_asks_all ? std::ssize(group.credentials) : 1);
  return decision.plan->pilots->idle > wanted + decision.margin;
}

std::optional<Warning> version_warning(const Entry& entry) {
  const auto version = credentials::FactoryVersion::of(entry);
  if (!version || version->reads_leases_under_htcondor_25()) return std::nullopt;
  return Warning(Warning::Kind::lease_unreadable,
                 "Factory {} runs GlideinWMS {}, which under HTCondor 25 cannot read a lease and so removes "
                 "nothing; if "
                 "it has that HTCondor, ask for GlideinWMS 3.10.17 or 3.11.3, or set `lease: off` for it",
                 entry.id.factory_name(), version->text())
      .about(entry.id.factory_name());
}

}  // namespace

Warnings LeaseWatch::observe(const Decisions& decisions, const config::Factory& factory, Instant now) {
  const auto before = std::exchange(ignored_, {});
  if (!factory.lease) return {};
  std::set<Warning> warnings;
  for (const auto& [group, plan, entries] : decisions.groups) {
    for (const auto& entry : entries) {
      if (entry.id().collector != factory.collector) continue;
      if (auto warning = version_warning(*entry.plan->entry)) warnings.insert(*std::move(warning));
      if (!must_remove(entry, *group)) continue;
      const GroupEntry place{group->name, entry.id()};
      const auto queued = entry.plan->pilots->idle;
      const auto known = before.find(place);
      const bool goes_on = known != before.end() && queued >= known->second.queued;
      ignored_[place] = {.since = goes_on ? known->second.since : now, .queued = queued};
    }
  }

  const auto patience = decisions.config->health.patience;
  std::set<std::string> named;  // One entry for each Factory is enough to tell.
  for (const auto& [place, removal] : ignored_) {
    const auto& [group, entry] = place;
    if (now - removal.since < patience || !named.insert(entry.factory_name()).second) continue;
    warnings.insert(
        Warning(
            Warning::Kind::removal_ignored,
            "Factory {} has ignored group {}'s removal at {} for over {}. If it cannot read leases, set "
            "`lease: "
            "off` for it. It also keeps pilots that have another credential id, or while too many are held",
            entry.factory_name(), group, entry.short_name(), format_duration(patience))
            .about(entry.factory_name()));
  }
  return {warnings.begin(), warnings.end()};
}

}  // namespace glidepath::publish
