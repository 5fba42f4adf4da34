#include "report/pool_use.hpp"

#include <unordered_map>

namespace glidepath::report {

std::optional<std::string> group_of_client(const std::string& client, const config::Config& config) {
  const auto prefix = config.name + '.';
  return client.starts_with(prefix) ? std::optional(client.substr(prefix.size())) : std::nullopt;
}

std::optional<PoolUse> pool_use(const Snapshot& snapshot, const config::Config& config) {
  if (!snapshot.pool || snapshot.pool->young) return std::nullopt;
  PoolUse use;
  std::unordered_map<const Origin*, EntryUse*> ours;
  for (const auto& origin : snapshot.pool->origins) {
    if (const auto group = group_of_client(origin.client, config))
      ours[&origin] = &use[{*group, origin.entry}];
  }
  for (const auto& [name, slot] : snapshot.pool->slots) {
    const auto found = ours.find(slot.origin);
    if (found == ours.end() || slot.reports_failure()) continue;
    ++found->second->slots;
  }
  return use;
}

}  // namespace glidepath::report
