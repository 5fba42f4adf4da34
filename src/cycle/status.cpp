#include "cycle/status.hpp"

namespace glidepath::cycle {

std::vector<std::string> warnings_in(const Status& status, const Snapshot& snapshot,
                                     std::set<std::string> others) {
  auto found = std::move(others);
  const auto add = [&](std::string_view about, const std::vector<std::string>& warnings) {
    for (const auto& warning : warnings) found.insert(fmt::format("{}: {}", about, warning));
  };
  if (snapshot.pool) {
    add("pool", snapshot.pool->warnings);
    for (const auto& [origin, slot] : snapshot.pool->skipped) {
      if (!origin.client.empty() && !origin.client.starts_with(status.config->name + '.')) continue;
      found.insert(fmt::format("pool: skipped slot {}: an attribute is missing or unreadable", slot));
    }
  }
  for (const auto& [collector, ads] : snapshot.factories) add("factory " + collector, ads->warnings);
  for (const auto& [collector, published] : status.publish_results) {
    found.insert(published->warnings.begin(), published->warnings.end());
    for (const auto& [where, why] : published->skipped) {
      found.insert(fmt::format("group {}: no request for entry {}: {}", where.first, where.second.name, why));
    }
  }
  if (status.decisions) {
    found.insert(status.decisions->warnings.begin(), status.decisions->warnings.end());
    for (const auto& each : status.decisions->groups) add("group " + each.group->name, each.plan->warnings);
  }
  for (const auto& [collector, failure] : status.withdrawing) {
    if (!failure) continue;
    found.insert(
        fmt::format("factory {}: is no longer configured, and our requests there are not withdrawn yet ({}); "
                    "we keep trying",
                    collector, to_string(failure->kind)));
  }
  return {found.begin(), found.end()};
}

}  // namespace glidepath::cycle
