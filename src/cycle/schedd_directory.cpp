#include "cycle/schedd_directory.hpp"

namespace glidepath::cycle {

ScheddDirectory::Changes ScheddDirectory::update(const Pool& pool, const std::set<std::string>& expected) {
  Changes changes;
  const auto earlier = std::exchange(ads_, {});
  for (const auto& name : expected) {
    const auto known = earlier.find(name);
    if (const auto ad = pool.schedds.find(name); ad != pool.schedds.end()) {
      ads_[name] = ad->second;
      if (known == earlier.end() || known->second.address != ad->second.address)
        changes.moved.push_back(name);
    } else if (pool.young && known != earlier.end()) {
      ads_.insert(*known);
    } else {
      changes.unlisted.push_back(name);
    }
  }
  return changes;
}

const ScheddAddress* ScheddDirectory::find(const std::string& schedd) const {
  const auto found = ads_.find(schedd);
  return found == ads_.end() ? nullptr : &found->second.address;
}

Count ScheddDirectory::jobs_at(const std::string& schedd) const {
  const auto found = ads_.find(schedd);
  return found == ads_.end() ? 0 : found->second.idle_jobs + found->second.running_jobs;
}

}  // namespace glidepath::cycle
