// `attrs` and `files`.

#include <algorithm>

#include "base/time.hpp"
#include "migrate/import/frontend.hpp"

namespace glidepath::importer {
namespace {

void check_attr(Frontend& frontend, Element& xml, const std::string& name, const std::string& value) {
  const auto type = xml.get("type", "string").value;
  const bool is_published = xml.get("glidein_publish").is_true() || xml.get("job_publish").is_true();
  const auto refuse = [&](std::string_view fault) {
    frontend.notes.unresolved(xml.line, "attr {} {}", name, fault);
  };
  if (!xml.get("value")) refuse("has no value");
  if (type != "string" && type != "int" && type != "expr")
    refuse("has a type that is not string, int or expr");
  if (type == "int" && !parse_integer(trim(value))) refuse("is not a whole number");
  if (!is_name(name, "_")) refuse("cannot name a variable in the pilot's shell");
  if (value.contains('\'') || (type == "string" && is_published && value.contains('"')))
    refuse("holds a quote that the pilot does not escape");
}

void add_attr(Frontend& frontend, Element& xml, std::string value, yaml::Node& attrs) {
  const auto name = xml.get("name").value;
  const auto type = xml.get("type", "string").value;
  const bool is_parameter = xml.get("parameter", "True").is_true();
  if (!is_parameter) value = as_pilot_read_it(frontend, xml.line, value);
  check_attr(frontend, xml, name, value);

  const auto number = type == "int" ? parse_integer(trim(value)) : std::nullopt;
  auto attr = yaml::compact(yaml::mapping());
  attr.add("value", number ? yaml::word(std::to_string(*number)) : yaml::text(value));
  if (!number && type != "string") attr.add("type", yaml::text(type));
  if (!is_parameter) attr.add("parameter", yaml::flag(false));
  for (const auto* key : {"glidein_publish", "job_publish"}) {
    if (xml.get(key).is_true()) attr.add(key, yaml::flag(true));
  }
  attrs.add(name, attr.children.size() == 1 ? attr.children.front() : attr, xml.take_all_comments());
}

/// Whether the attr is written under another key, or cannot be written at all.
bool goes_elsewhere(Frontend& frontend, const Level& level, Element& xml) {
  const auto name = xml.get("name").value;
  const bool is_taken = name == "GLIDECLIENT_Start" || name == "GLIDECLIENT_Group_Start" ||
                        (name == "GLIDEIN_CCB" && !level.is_group());
  const bool is_ours = name == "GLIDEIN_CCB" || name == "GLIDEIN_Collector" || name == "GLIDECLIENT_ReqNode";
  if (!is_taken && !is_ours) return false;
  if (!is_taken) {
    frontend.notes.unresolved(
        xml.line, "attr {}={} is left out: Glidepath sets it itself, from `stage`, alike for all groups",
        name, xml.get("value").value);
  }
  for (const auto* key : {"parameter", "glidein_publish", "job_publish"}) xml.get(key);
  return true;
}

/// The expanded value of a top-level attr, unless some group's attrs change it.
std::optional<std::string> shared_value(Frontend& frontend, Element& xml) {
  const auto value = xml.get("value");
  if (!frontend.expands || !value.value.contains('$')) return value.value;
  std::set<std::string> values;
  for (const auto& group : frontend.groups) {
    if (group.attr(xml.get("name").value) != nullptr) return std::nullopt;
    values.insert(expanded(frontend, value, group));
  }
  return values.size() == 1 ? std::optional(*values.begin()) : std::nullopt;
}

void add_script_keys(Frontend& frontend, Element& xml, yaml::Node& file) {
  const auto type = xml.get("type").value;
  file.add("executable", yaml::flag(true));
  if (type == "run:s" || type == "run:singularity") file.add("in_container", yaml::flag(true));
  const auto period = frontend.count(xml.get("period", "0")).value_or(0);
  if (period == 0) return;
  file.add("period", yaml::word(format_duration(Seconds{period})));
  if (const auto prefix = xml.get("prefix", "GLIDEIN_PS_").value; prefix != "GLIDEIN_PS_")
    file.add("prefix", yaml::text(prefix));
}

void add_tarball_keys(Frontend& frontend, Element& options, std::string_view name, bool is_renamed,
                      yaml::Node& file) {
  const auto usual = name.substr(0, name.find('.'));
  const auto dir = options.get("dir", usual);
  auto folder = yaml::compact(yaml::mapping());
  folder.add("dir", yaml::text(dir.value));
  file.add("untar", dir.value == usual && !is_renamed ? yaml::flag(true) : folder);
  if (dir.value.starts_with("../"))
    frontend.notes.warn(dir.line, "a tarball is unpacked into {}, outside its level's folder", dir.value);
  if (const auto gate = options.get("cond_attr", "TRUE").value; gate != "TRUE")
    file.add("only_if", yaml::text(gate));
  if (const auto out = options.get("absdir_outattr", "FALSE").value; out != "FALSE")
    file.add("path_attr", yaml::text(out));
}

void add_kind(Frontend& frontend, Element& xml, std::string_view name, bool is_renamed, yaml::Node& file) {
  const auto type = xml.get("type").value;
  const bool is_script = xml.get("executable").is_true();
  const bool is_wrapper = xml.get("wrapper").is_true();
  const bool is_tarball = xml.get("untar").is_true();
  const bool is_editable = !xml.get("const", "True").is_true();
  if (std::ranges::count(std::array{is_script, is_wrapper, is_tarball, is_editable}, true) > 1)
    frontend.notes.unresolved(xml.line, "file {} can be only one of executable, wrapper, untar and not const",
                              name);
  if (is_script) return add_script_keys(frontend, xml, file);

  if (type.starts_with("run") || xml.get("period", "0").value != "0")
    frontend.notes.warn(xml.line, "file {} is never run, since it is not executable", name);
  if (type.starts_with("config")) {
    file.add("condor_config", yaml::flag(true));
  } else if (is_wrapper) {
    file.add("wrapper", yaml::flag(true));
  } else if (is_tarball) {
    add_tarball_keys(frontend, xml["untar_options"], name, is_renamed, file);
  } else if (is_editable) {
    file.add("const", yaml::flag(false));
  }
}

void add_files(Frontend& frontend, Level& level) {
  auto files = yaml::list();
  std::map<std::string, int> uses;
  std::set<std::string> written;
  for (auto* xml : level.xml["files"].all("file")) {
    const auto path = xml->get("absfname");
    const auto base = path.value.substr(path.value.rfind('/') + 1);
    const auto name = xml->get("relfname", base).value;
    const auto describe = [&](const std::string& local) {
      auto file = yaml::compact(yaml::mapping());
      file.add("path", frontend.path(path));
      if (local != base) file.add("name", yaml::text(local));
      add_kind(frontend, *xml, name, local != name, file);
      if (!xml->get("after_entry", "True").is_true()) file.add("after_entry", yaml::flag(false));
      if (xml->get("after_group").is_true() && !level.is_group()) file.add("after_group", yaml::flag(true));
      return file;
    };
    if (xml->get("after_group").is_true() && level.is_group())
      frontend.notes.warn(xml->line, "after_group means nothing in a group, and is left out");
    auto file = describe(name);
    if (!written.insert(yaml::write(file)).second) {
      frontend.notes.warn(xml->line, "file {} is listed twice; the two are merged", name);
      continue;
    }
    if (const int use = ++uses[lower(name)]; use > 1) {
      file = describe(fmt::format("{}-{}", use, name));
      frontend.notes.warn(xml->line,
                          "another file at this level is named {1}, so this one is {0}-{1} on the pilot", use,
                          name);
    }
    files.add(file.children.size() == 1 ? file.children.front() : file, xml->take_all_comments());
  }
  files.spaced = !level.is_group();
  add_section(level.keys, "files", files, level.xml["files"]);
}

}  // namespace

void import_attrs(Frontend& frontend) {
  std::vector<Element*> moved;
  for (auto* level : frontend.levels()) {
    auto attrs = yaml::mapping();
    for (auto* xml : moved) {
      if (level->attr(xml->get("name").value) == nullptr)
        add_attr(frontend, *xml, expanded(frontend, xml->get("value"), *level), attrs);
    }
    for (auto* xml : level->attrs) {
      if (goes_elsewhere(frontend, *level, *xml)) continue;
      const auto value =
          level->is_group() ? expanded(frontend, xml->get("value"), *level) : shared_value(frontend, *xml);
      if (value) {
        add_attr(frontend, *xml, *value, attrs);
        continue;
      }
      moved.push_back(xml);
      for (const auto* key : {"parameter", "glidein_publish", "job_publish"}) xml->get(key);
      frontend.notes.note(xml->line, "attr {} depends on each group's attrs, so it moves into the groups",
                          xml->get("name").value);
    }
    attrs.spaced = !level->is_group();
    add_section(level->keys, "attrs", attrs, level->xml["attrs"]);
  }
}

void import_files(Frontend& frontend) {
  for (auto* level : frontend.levels()) add_files(frontend, *level);
}

}  // namespace glidepath::importer
