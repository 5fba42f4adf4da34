// The pool, the stage, the schedds and the Factories.

#include <algorithm>

#include "import/frontend.hpp"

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
      frontend.notes.unresolved(
          each->line,
          "Factory {} is on line {} with other identities, which are the ones used; to be both "
          "{} and {} there, run two services",
          node, first.line, first.my_identity, own.my_identity);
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
  std::ranges::move(pilot_token.children, std::back_inserter(pool.children));
  frontend.top.keys.add("pool", pool).spaced = true;
  frontend.notes.note(frontend.top.xml.line,
                      "tokens and signing keys are taken to lie under {}; --home names another folder",
                      frontend.home);
}

void import_stage(Frontend& frontend) {
  auto& xml = frontend.top.xml["stage"];
  auto stage = yaml::mapping();
  if (const auto url = xml.get("web_base_url")) {
    stage.add("url", yaml::text(frontend.versioned(url.value)));
  } else {
    frontend.notes.unresolved(url.line,
                              "with no web_base_url, GlideinWMS used the host's name: set stage.url to {}",
                              frontend.versioned("http://HOST/vofrontend/stage"));
  }
  auto dir = xml.get("base_dir", "/var/www/html/vofrontend/stage");
  dir.value = frontend.versioned(dir.value);
  stage.add("dir", frontend.path(dir));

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
