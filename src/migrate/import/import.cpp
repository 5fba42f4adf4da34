#include "migrate/import/import.hpp"

#include <algorithm>

#include "config/config.hpp"
#include "migrate/import/anchors.hpp"
#include "migrate/import/frontend.hpp"
#include "migrate/import/layout.hpp"

namespace glidepath::importer {
namespace {

constexpr std::size_t most_groups = 1000;

/// A slave takes its master's name.
std::optional<Slave> add_name(Frontend& frontend) {
  const auto name = frontend.top.xml.get("frontend_name", "HOST");
  frontend.own_name = name.value;
  auto as_slave = read_slave(frontend);
  frontend.name = as_slave ? as_slave->master : name.value;
  if (name || frontend.name != name.value) {
    frontend.top.keys.add("name", yaml::text(frontend.name));
  } else {
    frontend.notes.unresolved(name.line,
                              "with no frontend_name, GlideinWMS used the host's name: set `name` to it");
  }
  if (const auto security_name = frontend.top.xml["security"].get("security_name", frontend.name);
      security_name.value != frontend.name)
    frontend.top.keys.add("security_name", yaml::text(security_name.value));
  return as_slave;
}

void add_release(Frontend& frontend, const Options& options) {
  frontend.release = options.release.value_or(infer_release(frontend.top.xml));
  const bool is_new = frontend.release == Release::v3_11;
  if (is_new) frontend.top.keys.add("credential_ids", yaml::word("3.11"));
  if (options.release) return;
  frontend.notes.note(
      frontend.top.xml.line,
      "read as a file of GlideinWMS {}, whose credential ids are kept; if it is not, give --release {}",
      is_new ? "3.11" : "3.10", is_new ? "3.10" : "3.11");
}

void add_timing(Frontend& frontend) {
  const config::Config usual;
  const auto delay = frontend.count(frontend.top.xml.get("loop_delay", "60"));
  const auto interval = std::clamp(Seconds{delay.value_or(60)}, Seconds{1}, Seconds{std::chrono::days{1}});
  if (interval != usual.interval) frontend.top.keys.add("interval", yaml::word(format_duration(interval)));
  if (const auto renewal = interval + 2 * usual.safety.query_timeout; renewal >= usual.safety.lease) {
    frontend.top.keys.add("safety", yaml::mapping(), {"A removal's lease must outlast a cycle."})
        .add("lease", yaml::word(format_duration(2 * renewal)));
  }
}

void mention_downtimes(Frontend& frontend) {
  const auto file = frontend.top.xml.get("downtimes_file", "frontenddowntime");
  const auto work =
      frontend.versioned(frontend.top.xml["work"].get("base_dir", frontend.home + "/frontstage").value);
  frontend.notes.note(file.line, "if {0} exists, keep its downtimes with `glidepath down --from {0}`",
                      (Path(work) / file.value).string());
}

void add_groups(Frontend& frontend) {
  auto groups = yaml::mapping();
  for (auto& group : frontend.groups) {
    auto keys = yaml::mapping();
    keys.spaced = true;
    if (!group.enabled) keys.add("enabled", yaml::flag(false), group.keys.comments);
    std::ranges::move(group.keys.children, std::back_inserter(keys.children));
    if (keys.is_empty()) keys.add("enabled", yaml::flag(true));
    auto above = group.xml.take_comments();
    keys.remark(group.xml.take_all_comments());
    groups.add(group.name, std::move(keys), std::move(above));
  }
  groups.spaced = true;
  add_section(frontend.top.keys, "groups", std::move(groups), frontend.top.xml["groups"]);
}

yaml::Node markers(const std::vector<Note>& notes) {
  auto list = yaml::list();
  for (const auto& note : notes) {
    if (note.weight == Note::Weight::unresolved)
      list.add(yaml::text(fmt::format("line {} of the XML: {}", note.lines.front(), note.text)));
  }
  if (!list.is_empty())
    list.comments = {
        "Glidepath refuses this file while any item is left here. Deal with each, then delete it."};
  return list;
}

}  // namespace

Result<Imported> import_frontend(std::string_view xml, const Options& options) {
  auto root = parse_xml(xml);
  if (!root) return std::unexpected(root.error());
  if (root->name != "frontend") return fail("{}: the root is <{}>, not <frontend>", root->line, root->name);

  Frontend frontend{
      .top = {.xml = *root}, .home = options.home, .plain = options.plain, .policy = options.policy};
  auto document = yaml::mapping();
  document.remark(root->take_comments());
  auto as_slave = add_name(frontend);
  add_release(frontend, options);
  for (auto* group : frontend.named((*root)["groups"], "group"))
    frontend.groups.push_back({.xml = *group,
                               .name = group->get("name").value,
                               .enabled = group->get("enabled", "True").is_true()});
  if (frontend.groups.empty() || frontend.groups.size() > most_groups)
    return fail("{}: a frontend needs from 1 to {} groups", (*root)["groups"].line, most_groups);
  const auto expansion = root->get("enable_attribute_expansion");
  frontend.expands = expansion.value == "True";
  if (expansion.is_true() && !frontend.expands)
    frontend.notes.warn(expansion.line,
                        "attrs are not expanded, since GlideinWMS takes only the exact word True here");

  read_attrs(frontend);
  add_timing(frontend);
  import_ha(frontend, as_slave, options);
  import_pool(frontend, pilot_token_keys(frontend));
  import_stage(frontend);
  import_sources(frontend);
  import_credentials(frontend);
  import_expressions(frontend);
  import_limits(frontend);
  import_attrs(frontend);
  import_files(frontend);
  add_groups(frontend);
  mention_downtimes(frontend);
  frontend.top.keys.remark(root->take_all_comments());
  report_leftovers(*root, frontend.notes);

  frontend.top.keys.children.front().spaced = true;
  document.add("unresolved", markers(frontend.notes.sorted()));
  std::ranges::move(frontend.top.keys.children, std::back_inserter(document.children));
  yaml::alias_repeats(document);
  auto text = yaml::write(document);
  if (options.slave) compare_with_slave(frontend, text, *options.slave);
  if (as_slave) as_slave->yaml = text;
  return Imported{std::move(text), frontend.notes.sorted(), std::move(as_slave)};
}

}  // namespace glidepath::importer
