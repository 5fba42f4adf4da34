#include "report/accounting/meter.hpp"

#include <algorithm>

namespace glidepath::accounting {
namespace {

constexpr std::size_t longest_site = 200;

}  // namespace

void Meter::learn_sites(const cycle::CycleInput& input, const std::optional<report::PoolUse>& pool) {
  Sites current;
  for (const auto& [collector, ads] : input.snapshot.factories) {
    for (const auto& entry : ads->entries) current[entry->id.name] = site_of(*entry).substr(0, longest_site);
  }
  if (pool) {
    for (const auto& [names, use] : *pool) current.insert(sites_.extract(names.second));
  } else {
    current.merge(sites_);
  }
  sites_ = std::move(current);
}

Meter::Cores Meter::by_site(const report::PoolUse& pool, const config::Config& config) const {
  Cores cores;
  for (const auto& [names, use] : pool) {
    const auto& [group, entry] = names;
    if (use.slots == 0) continue;
    const auto site = sites_.find(entry);
    cores[{std::ranges::contains(config.groups, group, &config::Group::name) ? group : other_names,
           site == sites_.end() ? other_names : site->second}] += use.cores;
  }
  return cores;
}

std::map<UnixTime, Usage> Meter::advance(const cycle::CycleInput& input,
                                         const std::optional<report::PoolUse>& pool) {
  const auto& config = *input.setup.config;
  learn_sites(input, pool);
  const auto lap = stopwatch_.lap(input);
  const auto cores =
      std::exchange(cores_, pool.transform([&](const auto& use) { return by_site(use, config); }));
  if (!cores || !pool || !lap.is_short) {
    unknown_seconds_ += lap.seconds;
    return {};
  }

  std::map<UnixTime, Usage> hours;
  for (const auto& [hour, known] : lap.by_hour) {
    auto& usage = hours[hour] = {.known_seconds = known};
    const auto seconds = static_cast<double>(known);
    for (const auto& [where, use] : *cores)
      usage.core_seconds[where] = {use.busy * seconds, use.idle * seconds, use.retiring * seconds};
    total_ += usage;
  }
  return hours;
}

}  // namespace glidepath::accounting
