// The pool, the stage, the schedds and the Factories.

#include <fmt/ranges.h>

#include <algorithm>

#include "migrate/import/frontend.hpp"

#include "base/http/url.hpp"
#include "config/config.hpp"
#include "migrate/import/layout.hpp"

namespace glidepath::importer {
namespace {

using Nodes = std::vector<std::string>;

std::string token_dir(const Frontend& frontend) { return frontend.home + "/.condor/tokens.d"; }

std::string required(Frontend& frontend, Element& element, std::string_view attribute) {
  std::string value(trim(element.get(attribute).value));
  if (value.empty()) frontend.notes.unresolved(element.line, "<{}> has no {}", element.name, attribute);
  return value;
}

void add_once(Nodes& nodes, const std::string& node) {
  if (!std::ranges::contains(nodes, node)) nodes.push_back(node);
}

yaml::Node list_of(const Nodes& nodes) {
  auto list = yaml::compact(yaml::list());
  for (const auto& node : nodes) list.add(yaml::text(node));
  return list;
}

Nodes primary_collectors(Frontend& frontend) {
  Nodes nodes;
  for (auto* each : frontend.top.xml["collectors"].all("collector")) {
    if (!each->get("secondary").is_true()) add_once(nodes, required(frontend, *each, "node"));
  }
  return nodes;
}

/// A set for each `group`, in order: its secondary nodes if it has any, and else the others.
std::vector<Nodes> node_sets(Frontend& frontend, const std::vector<Element*>& elements) {
  Nodes order;
  std::map<std::pair<std::string, bool>, Nodes> members;
  for (auto* each : elements) {
    const auto group = each->get("group", "default").value;
    add_once(order, group);
    members[{group, each->name == "collector" && each->get("secondary").is_true()}].push_back(
        required(frontend, *each, "node"));
  }
  std::vector<Nodes> sets;
  for (const auto& group : order) sets.push_back(members[{group, members.contains({group, true})}]);
  return sets;
}

yaml::Node list_of_sets(const std::vector<Nodes>& sets) {
  auto list = yaml::list();
  for (const auto& set : sets) list.add(set.size() == 1 ? yaml::text(set.front()) : list_of(set));
  return list;
}

std::vector<Nodes> ccbs(Frontend& frontend) {
  auto sets = node_sets(frontend, frontend.top.xml["ccbs"].all("ccb"));
  if (auto* attr = frontend.top.attr("GLIDEIN_CCB")) {
    const auto value = expanded(frontend, attr->get("value"), frontend.top);
    for (const auto set : split(value, ";")) {
      const auto nodes = split(set, ", ");
      sets.emplace_back(nodes.begin(), nodes.end());
    }
    frontend.notes.note(attr->line, "the attr GLIDEIN_CCB becomes stage.ccbs");
  }
  return sets;
}

void add_schedds(Frontend& frontend, Level& level, yaml::Node& parent) {
  auto& xml = level.xml["match"]["job"]["schedds"];
  auto list = yaml::compact(yaml::list());
  std::set<std::string> names;
  for (auto* each : xml.all("schedd")) {
    const auto name = required(frontend, *each, "fullname");
    if (names.insert(name).second) {
      list.add(yaml::text(name == "ALL" ? "all" : name), each->take_all_comments());
    } else {
      frontend.notes.warn(each->line, "schedd {} is listed twice; the two are merged", name);
    }
  }
  if (names != std::set<std::string>{"ALL"}) return add_section(parent, "schedds", list, xml);
  auto comments = xml.take_all_comments();
  std::ranges::copy(list.children.front().comments, std::back_inserter(comments));
  parent.add("schedds", yaml::word("all"), comments);
}

struct Factory {
  std::string identity, my_identity;
  int line;
};

void add_factories(Frontend& frontend, Level& level, std::map<std::string, Factory>& known,
                   std::set<std::string>& listed) {
  auto& xml = level.xml["match"]["factory"]["collectors"];
  auto list = yaml::list();
  for (auto* each : xml.all("collector")) {
    const auto node = required(frontend, *each, "node");
    const Factory own{required(frontend, *each, "factory_identity"), required(frontend, *each, "my_identity"),
                      each->line};
    const auto& first = known.try_emplace(node, own).first->second;
    if (first.identity != own.identity || first.my_identity != own.my_identity) {
      const bool is_theirs = first.identity != own.identity;
      frontend.notes.unresolved(
          each->line, "Factory {} has the {} {} here, but {} on line {}, which is the one used; {}", node,
          is_theirs ? "factory_identity" : "my_identity", is_theirs ? own.identity : own.my_identity,
          is_theirs ? first.identity : first.my_identity, first.line,
          is_theirs ? "ask its operators which is right" : "to be both there, run two services");
    }
    if (!listed.insert(node).second) {
      frontend.notes.warn(each->line, "Factory {} is listed twice; the two are merged", node);
      list.remark(each->take_all_comments());
      continue;
    }
    auto& factory = list.add(yaml::mapping(), each->take_all_comments());
    factory.add("collector", yaml::text(node));
    factory.add("identity", yaml::text(first.identity));
    factory.add("my_identity", yaml::text(first.my_identity));
    factory.add("token_dir", yaml::text(token_dir(frontend)));
  }
  list.spaced = !level.is_group();
  add_section(level.keys, "factories", list, xml);
}

/// The last two labels of the host in a collector's address or a schedd's name.
std::string domain_of(std::string_view node) {
  const auto address = node.substr(0, node.find('?'));
  const auto labels = split(http::split_host_and_port(address.substr(address.rfind('@') + 1)).host, ".");
  return labels.size() < 2 ? "" : lower(fmt::to_string(fmt::join(std::span(labels).last(2), ".")));
}

// GlideinWMS offered SSL beside IDTOKENS, so its file does not say which schedds needed it.
void mention_ssl(Frontend& frontend, const Nodes& collectors) {
  constexpr std::string_view advice =
      "GlideinWMS may have read those over SSL. If `check` says that one refuses our token, set pool.ssl";
  for (auto* level : frontend.levels()) {
    for (auto* each : level->xml["match"]["job"]["schedds"].all("schedd")) {
      const auto name = each->get("fullname").value;
      const auto domain = domain_of(name);
      if (name == "ALL") {
        frontend.notes.note(each->line, "`all` includes schedds that flock from other pools: {}", advice);
      } else if (level->enabled && !domain.empty() && !std::ranges::contains(collectors, domain, domain_of)) {
        frontend.notes.warn(each->line, "some schedds lie outside the collectors' domain: {}", advice);
      }
    }
  }
}

/// The built-in server speaks no TLS, so the web server that does goes on serving its folder. Signed names
/// cannot clash with the Frontend's there.
void keep_https_stage(Frontend& frontend, int line, const std::string& url, const std::string& dir,
                      yaml::Node& stage) {
  frontend.notes.warn(
      line,
      "the stage stays at {0}, behind your web server: let the user glidepath write to {1} and its "
      "folders, and add ReadWritePaths={1} with `systemctl edit glidepath`",
      url, dir);
  stage.add("url", yaml::text(url));
  stage.add("dir", yaml::text(dir),
            {"Your web server serves this folder, with the Frontend's files in it too."});
}

void add_stage_location(Frontend& frontend, Element& xml, yaml::Node& stage) {
  constexpr int port = 8319;
  const auto base_url = xml.get("web_base_url");
  const auto old_url = frontend.versioned(base_url.value);
  const auto old_dir = frontend.versioned(xml.get("base_dir", "/var/www/html/vofrontend/stage").value);
  const auto host = stage_host(frontend);
  if (std::ranges::contains(frontend.instances, lower(host), lower)) {
    frontend.notes.warn(
        base_url.line,
        "stage.url names only {}, so queued pilots fail if that host is lost: change it to a name "
        "with the addresses of both hosts",
        host);
  }
  if (!host.empty() && old_url.starts_with("https://"))
    return keep_https_stage(frontend, base_url.line, old_url, old_dir, stage);

  // The unit can write nowhere but in its state_dir, and this way nothing else on the host need change.
  const auto url = fmt::format("http://{}:{}/stage", host.empty() ? "HOST" : http::with_brackets(host), port);
  if (host.empty()) {
    frontend.notes.unresolved(base_url.line,
                              "web_base_url names no host that can be used: set stage.url to {}", url);
  } else {
    frontend.notes.warn(base_url.line,
                        "Glidepath serves a stage of its own at {}, which worker nodes must be able to reach",
                        url);
    stage.add(
        "url", yaml::text(url),
        {wrapped(fmt::format("Keep the Frontend's stage, {} at {}, served until its queued pilots are gone.",
                             old_dir, old_url))});
  }
  stage.add("listen", yaml::text(fmt::format("0.0.0.0:{}", port)));
  stage.add("dir", yaml::text(config::Config{}.state_dir / "stage"));
}

}  // namespace

void import_pool(Frontend& frontend, yaml::Node pilot_token) {
  auto& xml = frontend.top.xml["collectors"];
  const auto collectors = primary_collectors(frontend);
  if (collectors.empty())
    frontend.notes.unresolved(xml.line, "there is no primary collector: set pool.collectors");
  auto pool = yaml::mapping();
  pool.add("collectors", list_of(collectors), xml.take_all_comments());
  add_schedds(frontend, frontend.top, pool);
  pool.add("token_dir", yaml::text(token_dir(frontend)));
  pool.remark(
      {"Set this to what `condor_config_val TRUST_DOMAIN` prints on the central manager:\ntrust_domain:"});
  frontend.notes.warn(
      xml.line,
      "pool.trust_domain must be set to the pool's TRUST_DOMAIN, which the XML does not hold. "
      "Until then this host's is used, and `check` fails if the pool refuses the pilots' token");
  mention_ssl(frontend, collectors);
  std::ranges::move(pilot_token.children, std::back_inserter(pool.children));
  frontend.top.keys.add("pool", pool).spaced = true;
  frontend.notes.note(frontend.top.xml.line,
                      "tokens and signing keys are taken to lie under {}; --home names another folder",
                      frontend.home);
}

void import_stage(Frontend& frontend) {
  auto& xml = frontend.top.xml["stage"];
  auto stage = yaml::mapping();
  add_stage_location(frontend, xml, stage);

  const auto reported_to = node_sets(frontend, frontend.top.xml["collectors"].all("collector"));
  std::vector<Nodes> by_default;
  for (const auto& node : primary_collectors(frontend)) by_default.push_back({node});
  if (reported_to != by_default) stage.add("collectors", list_of_sets(reported_to));
  stage.add("ccbs", list_of_sets(ccbs(frontend)), frontend.top.xml["ccbs"].take_all_comments());
  frontend.top.keys.add("stage", stage, xml.take_all_comments()).spaced = true;
}

void import_sources(Frontend& frontend) {
  std::map<std::string, Factory> known;
  std::set<std::string> shared;
  add_factories(frontend, frontend.top, known, shared);
  const auto has_schedd = [](Level& level) {
    return !level.xml["match"]["job"]["schedds"].all("schedd").empty();
  };
  for (auto& group : frontend.groups) {
    auto listed = shared;
    add_schedds(frontend, group, group.keys);
    add_factories(frontend, group, known, listed);
    // Upstream's process for such a group ends at once, so it never made a request.
    const auto* const lacks = listed.empty()                                  ? "Factory"
                              : has_schedd(frontend.top) || has_schedd(group) ? nullptr
                                                                              : "schedd";
    if (!group.enabled || lacks == nullptr) continue;
    group.enabled = false;
    group.keys.comments.push_back(fmt::format("Disabled by the import, since it has no {}.", lacks));
    frontend.notes.warn(
        group.xml.line,
        "a group with no {0} cannot run, in GlideinWMS or here, so it is imported as disabled; "
        "give it a {0} and enable it",
        lacks);
  }
}

}  // namespace glidepath::importer
