#include "config/config.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace glidepath::config {

const Factory& Config::factory(const std::string& collector) const {
  const auto found = std::ranges::find(factories, collector, &Factory::collector);
  if (found == factories.end()) throw std::out_of_range("no such Factory: " + collector);
  return *found;
}

Schedds Config::schedds() const {
  Schedds every;
  for (const auto& group : groups) {
    every.all |= group.schedds.all;
    every.names.insert(group.schedds.names.begin(), group.schedds.names.end());
  }
  return every;
}

AttributeNames Config::job_attributes() const {
  AttributeNames names;
  for (const auto& group : groups) {
    names.merge(AttributeNames(group.jobs.references().own));
    names.merge(AttributeNames(group.match.references().job));
  }
  return names;
}

bool see_alike(const Config& a, const Config& b) {
  const auto sources = [](const Config& c) {
    return std::tie(c.name, c.pool.collectors, c.pool.exclude_schedds.text(), c.pool.token_dir, c.factories,
                    c.safety.collector_warmup, c.standby);
  };
  const auto view = [](const Group& g) {
    return std::tie(g.name, g.schedds, g.factories, g.jobs.text(), g.entries.text(), g.match.text());
  };
  return sources(a) == sources(b) && std::ranges::equal(a.groups, b.groups, {}, view, view);
}

}  // namespace glidepath::config
