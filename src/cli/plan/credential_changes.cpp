#include <sys/stat.h>

#include <algorithm>

#include "base/hung_files.hpp"
#include "cli/plan/changes.hpp"
#include "publish/credentials/loaded_credential.hpp"

namespace glidepath::cli {
namespace {

/// By the inode's time, since a file that is renamed into place keeps its own. One that is gone has changed.
bool has_changed_since(const Path& path, UnixTime then) {
  const auto look = [=] {
    struct stat status{};
    return ::stat(path.c_str(), &status) != 0 || status.st_ctime > then;
  };
  return unless_hung(path, look).value_or(true);
}

std::optional<SettingChange> replacement_of(const config::Credential& credential,
                                            const report::StatusReport& status) {
  const auto read = std::ranges::find_if(status.credentials, [&](const report::CredentialReport& each) {
    return each.name == credential.name && each.kind == to_string(credential.type);
  });
  const auto is_new = [&](const Path& path) { return has_changed_since(path, read->checked.unix_time); };
  if (read == status.credentials.end() || std::ranges::none_of(credential.paths(), is_new))
    return std::nullopt;
  const auto loaded = credentials::load_credential(credential, Now::from_system().unix_time);
  if (!loaded && read->problem) return std::nullopt;
  return SettingChange{credential.name, SettingChange::Kind::content, read->problem.value_or("usable"),
                       loaded.error_or("usable")};
}

/// A replaced credential gives both sides its new id. The state has the one that the service last sent.
std::vector<PilotId> as_last_sent(std::vector<PilotId> ids, const std::vector<KnownId>& known,
                                  const SettingChanges& replaced) {
  for (const auto& sent : known) {
    if (sent.use > KnownId::Use::current || !std::ranges::contains(replaced, sent.name, &SettingChange::key))
      continue;
    if (const auto same = std::ranges::find(ids, sent.name, &PilotId::name); same != ids.end()) *same = sent;
  }
  return ids;
}

bool lacks_any(const std::vector<PilotId>& ids, const std::vector<PilotId>& wanted) {
  return std::ranges::any_of(wanted, [&](const PilotId& id) {
    return std::ranges::none_of(ids, [&](const PilotId& each) { return each.has_pilots_of(id); });
  });
}

std::vector<FiledUnder> filed_under(const std::vector<PilotId>& ids) {
  std::vector<FiledUnder> filed;
  filed.reserve(ids.size());
  for (const auto& id : ids) filed.push_back({id.name, id.id, id.security_class});
  return filed;
}

}  // namespace

SettingChanges replaced_credentials(const config::Config& planned, const report::StatusReport& status) {
  SettingChanges replaced;
  std::set<std::string> seen;
  for (const auto& credential :
       planned.groups | std::views::transform(&config::Group::credentials) | std::views::join) {
    if (!seen.insert(credential.name).second) continue;
    if (auto change = replacement_of(credential, status)) replaced.push_back(*std::move(change));
  }
  return replaced;
}

std::vector<IdChange> id_changes(const Side& running, const Side& planned, const SettingChanges& replaced) {
  std::vector<IdChange> changes;
  for (const auto& [group, plan, entries] : running.cycle.decisions->groups) {
    for (const auto& entry : plan->entries) {
      const GroupEntry where{group->name, entry.entry->id};
      if (!running.ids.contains(where) || !planned.ids.contains(where)) continue;
      auto before = running.ids.at(where);
      if (const auto known = running.known_ids->find(where); known != running.known_ids->end())
        before = as_last_sent(std::move(before), known->second, replaced);
      const auto& after = planned.ids.at(where);
      const bool ends_an_id = lacks_any(after, before);
      if (!ends_an_id && !lacks_any(before, after)) continue;
      changes.push_back({group->name, where.second.collector, where.second.name, filed_under(before),
                         filed_under(after), ends_an_id,
                         entry.pilots.transform([](const PilotCounts& each) { return each.idle; }),
                         entry.pilots.transform([](const PilotCounts& each) { return each.running; })});
    }
  }
  std::ranges::stable_sort(changes, std::greater{}, [](const IdChange& each) {
    return std::pair(each.ends_an_id, each.queued_pilots.value_or(0) + each.running_pilots.value_or(0));
  });
  return changes;
}

}  // namespace glidepath::cli
