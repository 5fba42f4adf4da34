#pragma once

#include "report/accounting/usage_files.hpp"

namespace glidepath::accounting {

/// Each entry's site, by its full name. Kept, since pilots outlive an entry's ad.
using EntrySites = std::map<std::string, std::string>;

/// The folder state_dir/accounting. Owners and projects have files and room of their own, so that however
/// many there are, they neither slow down nor shorten the sites' history.
class UsageStore {
 public:
  explicit UsageStore(const Path& state_dir) : folder_(state_dir / "accounting") {}

  Result<> add(UnixTime hour, const Accounts& accounts);

  [[nodiscard]] const UsageFiles& sites() const { return sites_; }
  [[nodiscard]] const UsageFiles& owners() const { return owners_; }
  [[nodiscard]] const UsageFiles& projects() const { return projects_; }

  [[nodiscard]] EntrySites load_sites();
  Result<> save_sites(const EntrySites& sites);

 private:
  Path folder_;
  UsageFiles sites_{folder_, {10, 40, 250}};
  UsageFiles owners_{folder_ / "owners", {20, 100, 20}, UsageFiles::WhenFull::fold_largest};
  UsageFiles projects_{folder_ / "projects", {10, 40, 10}, UsageFiles::WhenFull::fold_largest};
  report::StoredJson sites_file_{folder_ / "sites.json", UsageFiles::format};
  EntrySites saved_sites_;
};

}  // namespace glidepath::accounting
