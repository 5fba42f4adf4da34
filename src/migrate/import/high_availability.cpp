// A master and its slave, which become the two instances of `ha`.

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <ranges>

#include "base/http/url.hpp"
#include "migrate/import/frontend.hpp"

namespace glidepath::importer {
namespace {

/// A frontend.xml has no host's name, other than in the URL of its stage.
std::vector<std::string> guess_instances(Frontend& frontend, const Options& options, int line) {
  const auto host = stage_host(frontend);
  if (options.slave && !host.empty() && !options.slave->host.empty() &&
      !equal_ignoring_case(host, options.slave->host)) {
    frontend.notes.warn(
        line,
        "ha.instances are the hosts in the two web_base_url; if those are aliases, write what "
        "`hostname` prints on each");
    return {host, options.slave->host};
  }
  frontend.notes.unresolved(
      line,
      "the XML does not say which two hosts run the master and the slave: set ha.instances, "
      "or import with --instances MASTER,SLAVE");
  return {"MASTER-HOST", "SLAVE-HOST"};
}

void mention_identity(Frontend& frontend, const Slave& slave, bool is_slaves_file, int line) {
  if (slave.master != frontend.name) {
    frontend.notes.unresolved(line, "the slave watches {}, and not {}: check that the two files are a pair",
                              slave.master, frontend.name);
  } else if (slave.name != slave.master) {
    frontend.notes.warn(
        line,
        "both instances take the master's name, {}, which keeps its pilots. Any that the slave "
        "asked for as {} run on uncounted, and its host needs the master's tokens and credentials",
        slave.master, slave.name);
  }
  if (is_slaves_file) {
    frontend.notes.warn(
        line,
        "this is the slave's file. The master's pilots are kept only if security_name, my_identity, "
        "the groups and the credentials are the master's, so import both files if you can");
  }
}

std::map<std::string, std::string> sections_of(const std::string& yaml) {
  std::map<std::string, std::string> sections;
  auto root = YAML::Load(yaml);
  for (const auto* key : {"url", "dir", "listen"}) root["stage"].remove(key);
  for (const auto& each : root) sections[each.first.Scalar()] = YAML::Dump(each.second);
  for (const auto* key : {"ha", "unresolved"}) sections.erase(key);
  return sections;
}

}  // namespace

std::string stage_host(Frontend& frontend) {
  const auto url = http::Url::parse(frontend.top.xml["stage"].get("web_base_url").value);
  return url ? url->host : "";
}

std::optional<Slave> read_slave(Frontend& frontend) {
  auto& xml = frontend.top.xml["high_availability"];
  if (!xml.get("enabled").is_true()) return std::nullopt;
  const auto masters = xml["ha_frontends"].all("ha_frontend");
  auto master = masters.size() == 1 ? masters[0]->get("frontend_name").value : "";
  if (master.empty()) {
    frontend.notes.unresolved(
        xml.line,
        "high_availability needs exactly one ha_frontend with a frontend_name: set `name` to the master's");
    master = frontend.own_name;
  }
  return Slave{.name = frontend.own_name, .master = master, .host = stage_host(frontend)};
}

void import_ha(Frontend& frontend, const std::optional<Slave>& as_slave, const Options& options) {
  auto& xml = frontend.top.xml["high_availability"];
  const auto& slave = as_slave ? as_slave : options.slave;
  frontend.instances = options.instances;
  if (slave) mention_identity(frontend, *slave, as_slave.has_value(), xml.line);
  if (slave && frontend.instances.empty()) frontend.instances = guess_instances(frontend, options, xml.line);

  auto instances = yaml::compact(yaml::list());
  for (const auto& each : frontend.instances) instances.add(yaml::text(each));
  auto ha = yaml::mapping();
  ha.add("instances", instances);
  frontend.top.keys.add("ha", ha, xml.take_all_comments());
}

void compare_with_slave(Frontend& frontend, const std::string& yaml, const Slave& slave) try {
  std::map<std::string, std::string> unshared;
  std::ranges::set_symmetric_difference(sections_of(yaml), sections_of(slave.yaml),
                                        std::inserter(unshared, unshared.end()));
  if (unshared.empty()) return;
  frontend.notes.warn(frontend.top.xml.line,
                      "the slave's file differs in {}; both instances get the master's",
                      fmt::join(unshared | std::views::keys, ", "));
} catch (const YAML::Exception& error) {
  frontend.notes.warn(frontend.top.xml.line, "the slave's file was not compared: {}", error.what());
}

}  // namespace glidepath::importer
