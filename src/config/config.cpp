#include "config/config.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace glidepath::config {

namespace {

bool is_among(const std::set<std::string>& names, const std::string& name) {
  return names.contains(name) ||
         std::ranges::any_of(names, [&](const auto& each) { return equal_ignoring_case(each, name); });
}

std::set<Seconds> waits_of_tiers(const Config& config) {
  std::set<Seconds> waits;
  // One patience shows that an entry is full, and the others then get as long.
  for (const auto& tier : config.tiers)
    waits.insert(tier.after > Seconds{0} ? tier.after : 2 * config.health.patience);
  return waits;
}

}  // namespace

bool Schedds::include(const std::string& name) const { return all || is_among(names, name); }

void Schedds::add(const std::string& name) {
  if (!is_among(names, name)) names.insert(name);
}

bool share_a_class(const Group& a, const Group& b) {
  const auto class_of = &Credential::security_class;
  return a.security_name == b.security_name &&
         std::ranges::find_first_of(a.credentials, b.credentials, {}, class_of, class_of) !=
             a.credentials.end();
}

const Expression& usual_project() {
  static const auto project = Expression::parse("ProjectName ?: AcctGroup").value();
  return project;
}

const Factory& Config::factory(const std::string& collector) const {
  const auto found = std::ranges::find(factories, collector, &Factory::collector);
  if (found == factories.end()) throw std::out_of_range("no such Factory: " + collector);
  return *found;
}

Schedds Config::schedds() const {
  Schedds every;
  for (const auto& group : groups) {
    every.all |= group.schedds.all;
    for (const auto& schedd : group.schedds.names) every.add(schedd);
  }
  return every;
}

AttributeNames Config::job_attributes() const {
  AttributeNames names{"Owner"};
  for (const auto& group : groups) {
    names.merge(AttributeNames(group.jobs.references().own));
    names.merge(AttributeNames(group.match.references().job));
    names.merge(group.sizing.attributes().job);
  }
  return names;
}

const Tier* Config::tier_named(const std::string& tier) const {
  const auto found = std::ranges::find(tiers, tier, &Tier::name);
  return found == tiers.end() ? nullptr : &*found;
}

std::optional<Seconds> Config::overdue_after() const {
  const auto waits = waits_of_tiers(*this);
  return waits.empty() ? std::nullopt : std::optional(*waits.begin());
}

std::vector<Seconds> Config::tier_waits() const {
  auto waits = waits_of_tiers(*this);
  if (!waits.empty()) waits.insert(*waits.begin() / 2);
  return {waits.begin(), waits.end()};
}

bool same_queries(const Config& a, const Config& b) {
  const auto sources = [](const Config& c) {
    return std::tie(c.name, c.pool.collectors, c.pool.exclude_schedds.text(), c.pool.optional_schedds.text(),
                    c.pool.token_dir, c.pool.ssl, c.tool_settings, c.factories, c.safety.collector_warmup,
                    c.project.text());
  };
  const auto view = [](const Group& g) {
    return std::tie(g.name, g.schedds, g.factories, g.jobs.text(), g.entries.text(), g.match.text(),
                    g.sizing);
  };
  return sources(a) == sources(b) && a.tier_waits() == b.tier_waits() &&
         std::ranges::equal(a.groups, b.groups, {}, view, view);
}

std::vector<std::string> keys_needing_restart(const Config& a, const Config& b) {
  std::vector<std::string> keys;
  if (a.name != b.name) keys.emplace_back("name");
  if (a.state_dir != b.state_dir) keys.emplace_back("state_dir");
  if (a.ha.has_value() != b.ha.has_value()) keys.emplace_back("ha");
  if (a.ha && b.ha && a.ha->instance != b.ha->instance) keys.emplace_back("ha.instance");
  return keys;
}

}  // namespace glidepath::config
