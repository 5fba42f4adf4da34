#include "config/sources.hpp"

#include <algorithm>

#include "config/expressions.hpp"

namespace glidepath::config {
namespace {

/// host[:port][?sock=name]
void read_collector(const Field& field, std::string& address) {
  if (!field.read(address)) return;
  const auto node = std::string_view(address).substr(0, address.find('?'));
  const auto socket = std::string_view(address).substr(node.size());
  const auto colon = node.find(':', node.starts_with('[') ? node.find(']') : 0);
  const auto host = node.substr(0, colon);
  const auto port =
      colon == std::string_view::npos ? 9618 : parse_integer(node.substr(colon + 1)).value_or(0);
  if (!is_name(host, host.starts_with('[') ? "[]:." : "._-") || host.starts_with('-') || port < 1 ||
      port > 65535 ||
      !(socket.empty() || (socket.starts_with("?sock=") && is_name(socket.substr(6), "._-")))) {
    field.error(fmt::format(
        "'{}' is not one collector's address: write host, host:port or host:port?sock=name", address));
  }
}

void read_identity(const Field& field, std::string& identity) {
  if (field.read_name(identity, "._-@+/:=") && !identity.contains('@')) {
    field.error(fmt::format("an identity has a domain, as in '{}@factory.example.org'", identity));
  }
}

}  // namespace

Pool read_pool(const Field& field, Schedds& schedds) {
  Pool pool;
  auto section = field.section();
  const auto collectors = section["collectors"].required();
  for (const auto& item : collectors.items()) read_collector(item, pool.collectors.emplace_back());
  if (collectors && pool.collectors.empty()) collectors.error("needs at least one collector");
  read_schedds(section["schedds"], schedds);
  pool.exclude_schedds = read_constraint(section["exclude_schedds"], false);
  pool.optional_schedds = read_constraint(section["optional_schedds"], false);
  section["token_dir"].required().read(pool.token_dir);
  pool.ssl = read_ssl(section["ssl"]);
  section["trust_domain"].read_name(pool.trust_domain, "._-:?=/[]");
  if (Seconds lifetime; section["pilot_token_lifetime"].read(lifetime)) pool.pilot_token_lifetime = lifetime;

  if (Path folder; section["site_signing_keys"].read(folder)) {
    pool.site_signing_keys = folder;
    if (!section["pilot_signing_key"])
      section["site_signing_keys"].error(
          "needs pilot_signing_key, for the sites that have no key of their own");
  }
  if (Path key; section["pilot_signing_key"].read(key)) {
    pool.pilot_signing_key = key;
  } else if (field.is_section()) {
    section["pilot_signing_key"].warn("is not set, so pilots get no token with which to join the pool");
  }
  return pool;
}

void read_schedds(const Field& field, Schedds& schedds) {
  for (const auto& item : field.items()) {
    std::string name;
    if (!item.read_name(name, "._-@+:")) continue;
    if (equal_ignoring_case(name, "all")) {
      schedds.all = true;
    } else {
      schedds.add(name);
    }
  }
}

std::set<std::string> FactoryList::read(const Field& field) {
  std::set<std::string> listed;
  for (const auto& item : field.items()) {
    auto section = item.section();
    Factory factory;
    read_collector(section["collector"].required(), factory.collector);
    read_identity(section["identity"].required(), factory.identity);
    read_identity(section["my_identity"].required(), factory.my_identity);
    section.refuse("primary_identity", "went with `standby`; with `ha`, both instances are my_identity");
    section["token_dir"].required().read(factory.token_dir);
    section["lease"].read(factory.lease);
    using enum RequestFormat;
    section["request_format"].choose(factory.request_format,
                                     {{"auto", automatic}, {"3.10", v3_10}, {"3.11", v3_11}});

    const auto earlier = std::ranges::find(factories_, factory.collector, &Factory::collector);
    if (earlier == factories_.end()) {
      factories_.push_back(factory);
    } else if (*earlier != factory) {
      item.error(
          fmt::format("{} is listed elsewhere with other settings; make the two agree", factory.collector));
    }
    listed.insert(factory.collector);
  }
  return listed;
}

std::vector<Factory> FactoryList::used_by(const std::vector<Group>& groups) const {
  auto used = factories_;
  std::erase_if(used, [&](const Factory& factory) {
    return std::ranges::none_of(groups,
                                [&](const Group& g) { return g.factories.contains(factory.collector); });
  });
  return used;
}

}  // namespace glidepath::config
