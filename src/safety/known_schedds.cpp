#include "safety/known_schedds.hpp"

namespace glidepath::safety {

std::optional<bool> test_by_name(const Expression& expression, const std::string& name) {
  const auto& read = expression.references().own;
  if (read.size() != read.count("Name")) return std::nullopt;
  return expression.test(Ad{{"Name", name}}) == Verdict::yes;
}

void KnownSchedds::pause() {
  for (auto& each : discovered_) each.second.last_missed.reset();
}

std::vector<std::string> KnownSchedds::update(const Pool& pool, const config::Config& config, Instant now) {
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

  if (pool.young) {
    pause();
    return {};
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

std::set<std::string> KnownSchedds::expected(const config::Config& config) const {
  auto [all, names] = config.schedds();
  if (all) {
    for (const auto& each : discovered_) names.insert(each.first);
  }
  std::erase_if(names, [&](const std::string& name) {
    return excluded_.contains(name) || test_by_name(config.pool.exclude_schedds, name).value_or(false);
  });
  return names;
}

}  // namespace glidepath::safety
