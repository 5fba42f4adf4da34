#include "cycle/status.hpp"

namespace glidepath::cycle {

Warnings warnings_in(const Status& status, const Snapshot& snapshot, std::set<Warning> others) {
  using enum Warning::Kind;
  auto found = std::move(others);
  const auto add = [&](const std::string& subject, const Warnings& warnings) {
    for (const auto& warning : warnings) found.insert(warning.under(subject));
  };
  if (snapshot.pool) {
    add("pool", snapshot.pool->warnings);
    for (const auto& [origin, slot] : snapshot.pool->skipped) {
      if (!origin.client.empty() && !origin.client.starts_with(status.config->name + '.')) continue;
      add("pool", {{unreadable_slot, "skipped slot {}: an attribute is missing or unreadable", slot}});
    }
  }
  for (const auto& [collector, ads] : snapshot.factories) add("factory " + collector, ads->warnings);
  for (const auto& [collector, published] : status.publish_results) {
    found.insert(published->warnings.begin(), published->warnings.end());
    for (const auto& [where, why] : published->skipped) {
      // The cause is part of the subject, so that an expired token does not hide a rarer one.
      found.insert(
          Warning(not_sent, "group {}: no request for entry {}: {}", where.first, where.second.name, why)
              .about(fmt::format("group {}: {}", where.first, why)));
    }
  }
  if (status.decisions) {
    found.insert(status.decisions->warnings.begin(), status.decisions->warnings.end());
    for (const auto& each : status.decisions->groups) add("group " + each.group->name, each.plan->warnings);
  }
  for (const auto& [collector, failure] : status.withdrawing) {
    if (!failure) continue;
    add("factory " + collector,
        {{not_withdrawn,
          "is no longer configured, and our requests there are not withdrawn yet ({}); we keep trying",
          failure->kind}});
  }
  for (const auto& [kind, source, detail, remedy] : status.gate_reasons) {
    if (kind == Reason::Kind::second_writer)
      found.insert(Warning(foreign_ads, "{}: {}; {}", source, detail, remedy).about("second writer"));
  }
  Warnings sorted(found.begin(), found.end());
  sorted.erase(std::ranges::unique(sorted, {}, &Warning::text).begin(), sorted.end());
  return sorted;
}

}  // namespace glidepath::cycle
