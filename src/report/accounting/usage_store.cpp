#include "report/accounting/usage_store.hpp"

namespace glidepath::accounting {

Result<> UsageStore::add(UnixTime hour, const Accounts& accounts) {
  auto outcome = sites_.add(hour, accounts.sites);
  for (const auto& [files, usage] :
       {std::pair{&owners_, &accounts.owners}, {&projects_, &accounts.projects}}) {
    if (usage->core_seconds.empty()) continue;
    if (auto added = files->add(hour, *usage); outcome) outcome = std::move(added);
  }
  return outcome;
}

EntrySites UsageStore::load_sites() {
  EntrySites sites;
  // `save` reports an unreadable file.
  std::ignore = sites_file_.load([&](const Json& json) { sites = json.at("sites").get<EntrySites>(); });
  return sites;
}

Result<> UsageStore::save_sites(const EntrySites& sites) {
  if (sites == saved_sites_) return {};
  return sites_file_.save({{"sites", sites}}).transform([&](std::size_t) { saved_sites_ = sites; });
}

}  // namespace glidepath::accounting
