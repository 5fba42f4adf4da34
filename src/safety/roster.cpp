#include "safety/roster.hpp"

namespace glidepath::safety {
namespace {

/// Of a schedd with no ad we know only the name, so only an expression over the name can exclude it.
bool excluded_by_name(const std::string& name, const config::Config& config) {
  const auto& exclude = config.pool.exclude_schedds;
  const auto& read = exclude.references().own;
  return read.size() == read.count("Name") && exclude.test(Ad{{"Name", name}}) == Verdict::yes;
}

}  // namespace

std::vector<std::string> Roster::update(const Pool& pool, const config::Config& config, Instant now) {
  const auto wanted = config.schedds();
  if (!wanted.all) discovered_.clear();
  for (const auto& [name, ad] : pool.schedds) {
    if (ad.excluded) {
      discovered_.erase(name);
      if (wanted.names.contains(name)) excluded_.insert(name);
      continue;
    }
    excluded_.erase(name);
    if (wanted.all) discovered_[name] = {};
  }

  std::vector<std::string> forgotten;
  for (auto& [name, member] : discovered_) {
    if (pool.schedds.contains(name) || wanted.names.contains(name)) continue;
    member.missing_for += now - member.last_missed.value_or(now);
    member.last_missed = now;
    if (member.missing_for >= config.safety.forget_schedd_after) forgotten.push_back(name);
  }
  for (const auto& name : forgotten) discovered_.erase(name);
  return forgotten;
}

std::set<std::string> Roster::expected(const config::Config& config) const {
  auto [all, names] = config.schedds();
  if (all) {
    for (const auto& each : discovered_) names.insert(each.first);
  }
  std::erase_if(names, [&](const std::string& name) {
    return excluded_.contains(name) || excluded_by_name(name, config);
  });
  return names;
}

}  // namespace glidepath::safety
