#include "config/load.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/host_name.hpp"
#include "config/expressions.hpp"
#include "config/reader.hpp"
#include "config/sources.hpp"
#include "config/staging.hpp"

namespace glidepath::config {
namespace {

constexpr std::size_t largest_file = std::size_t{4} << 20U;
constexpr std::size_t most_groups = 1000;

void read_percentage(const Field& field, double& percent) {
  std::string text;
  if (!field.read(text)) return;
  double value = -1;
  const auto* const end = text.data() + text.size();
  const std::string_view unit(std::from_chars(text.data(), end, value).ptr, end);
  if (trim(unit) == "%" && value >= 0 && value <= 100) {
    percent = value;
  } else {
    field.error(fmt::format("'{}' is not a percentage from 0% to 100%, such as 10%", text));
  }
}

Safety read_safety(Section& top, Seconds interval) {
  Safety safety;
  auto section = top["safety"].section();
  section["query_timeout"].read(safety.query_timeout);
  section["settle"].read(safety.settle);
  section["lease"].read(safety.lease);
  section["collector_warmup"].read(safety.collector_warmup);
  section["forget_schedd_after"].read(safety.forget_schedd_after);
  read_percentage(section["removal_budget"], safety.removal_budget_percent);
  section["when_blind"].choose(safety.when_blind);

  if (const auto renewal = interval + 2 * safety.query_timeout; safety.lease <= renewal) {
    const auto blamed = section["lease"] ? section["lease"] : top["safety"] ? top["safety"] : top["interval"];
    blamed.error(fmt::format(
        "safety.lease ({}) must be longer than interval + 2 × query_timeout ({}), or removals would lapse "
        "before they are renewed; try lease: {}",
        format_duration(safety.lease), format_duration(renewal), format_duration(2 * renewal)));
  }
  return safety;
}

Expression read_project(const Field& field) {
  if (!field) return usual_project();
  auto project = read_constraint(field);
  if (project.references().varies) field.error("may not read the clock or chance");
  return project;
}

/// Adds what both the top level and a group may state to what `group` already holds.
void read_shared_keys(Section& section, Group& group, FactoryList& factories) {
  section["security_name"].read_name(group.security_name, "._-@");
  read_schedds(section["schedds"], group.schedds);
  group.factories.merge(factories.read(section["factories"]));
  read_credentials(section["credentials"], group.credentials);
  read_credential_policy(section, group.credential_policy);
  read_sizing(section, group.sizing);
  group.jobs = group.jobs && read_constraint(section["jobs"]);
  group.entries = group.entries && read_constraint(section["entries"]);
  group.match = group.match && read_match(section["match"]);
}

/// Returns their names, with those of the disabled ones.
std::vector<std::string> read_groups(const Field& field, const Group& inherited, FactoryList& factories,
                                     Config& config) {
  const auto written = field.named_items();
  if (written.size() > most_groups) {
    field.error(fmt::format("has {} groups, and the limit is {}", written.size(), most_groups));
    return {};
  }
  for (const auto& [name, item] : written) {
    if (!is_name(name, "_-") || name.starts_with("XPVO")) {
      item.error("a group's name may use only letters, digits, _ and -, and may not start with XPVO");
    }
    auto section = item.section();
    bool enabled = true;
    section["enabled"].read(enabled);

    Group group = inherited;
    group.name = name;
    group.client_name = fmt::format("{}.{}", config.name, name);
    read_shared_keys(section, group, factories);
    group.limits = read_group_limits(section, config.limits);
    group.removal = read_removal(section);
    group.staging =
        std::make_shared<Staging>(read_staging(section, enabled ? Level::group : Level::disabled_group));
    if (!enabled) continue;
    group.pilot = pilot_settings(*config.staging, *group.staging);

    if (group.schedds == Schedds{}) item.error("has no schedd: set pool.schedds, or schedds in the group");
    if (group.factories.empty())
      item.error("has no Factory: set factories, at the top level or in the group");
    if (std::ranges::all_of(group.credentials, &Credential::is_payload))
      item.warn("has no credential to submit with, so it can request no pilots");
    config.groups.push_back(std::move(group));
  }
  if (field && written.empty()) field.error("needs at least one group");
  if (!written.empty() && config.groups.empty())
    field.warn("no group is enabled, so nothing will be requested");
  return std::ranges::to<std::vector>(written | std::views::keys);
}

/// What `glidepath import` could not carry over.
void refuse_unresolved(const Field& field) {
  for (const auto& item : field.items()) {
    if (std::string text; item.read(text))
      item.error(fmt::format("left by `glidepath import`; deal with it, then delete this item: {}", text));
  }
}

Config read_config(const Field& root, const std::string& text) {
  Config config;
  config.host = host_name();
  Group inherited;
  auto top = root.section();
  refuse_unresolved(top["unresolved"]);
  top["name"].required().read_name(config.name, "_-");
  inherited.security_name = config.name;
  top["interval"].read(config.interval);
  top["state_dir"].read(config.state_dir);
  config.pool = read_pool(top["pool"].required(), inherited.schedds);
  config.tool_settings = read_tool_settings(top["tool_settings"]);
  config.stage = std::make_shared<Stage>(read_stage(top["stage"].required(), config.state_dir));
  config.safety = read_safety(top, config.interval);
  config.health = read_site_health(top);
  config.ha = read_ha(top["ha"], config.host, text);
  top.refuse("standby",
             "`ha` has replaced it. Stop this standby, and run the primary's file on both hosts with `ha: "
             "{instances: [PRIMARY_HOST, THIS_HOST]}`; docs/guide/upgrading.md has the steps");
  top["credential_ids"].choose(config.credential_ids,
                               {{"3.10", CredentialIds::v3_10}, {"3.11", CredentialIds::v3_11}});
  config.limits = read_frontend_limits(top);
  config.staging = std::make_shared<Staging>(read_staging(top, Level::frontend));
  FactoryList factories;
  read_shared_keys(top, inherited, factories);
  const auto all_groups = read_groups(top["groups"].required(), inherited, factories, config);
  config.tiers = read_tiers(top["tiers"], config, all_groups);
  config.factories = factories.used_by(config.groups);
  if (root.checks_files()) check_staging(top, config);

  top["records"].section()["megabytes"].read(config.records_megabytes);
  config.project = read_project(top["accounting"].section()["project"]);
  auto monitor = top["monitor"].section();
  monitor["ads"].read(config.monitoring_ads);
  config.monitor_listen = read_listen(monitor["listen"]);
  return config;
}

Loaded read_document(const Path& file, const std::string& text, bool checks_files) {
  Document document(file, text, checks_files);
  Loaded loaded;
  if (document.root()) {
    auto config = read_config(document.root(), text);
    config.file = std::filesystem::absolute(file).lexically_normal();
    config.text = text;
    config.text_hash = stable_hash(text);
    loaded.config = std::make_shared<Config>(std::move(config));
  }
  for (auto& problem : document.problems()) {
    (problem.fatal ? loaded.errors : loaded.warnings).push_back(std::move(problem.text));
  }
  if (!loaded.errors.empty()) loaded.config = nullptr;
  return loaded;
}

}  // namespace

Loaded load(const Path& file) {
  const auto text = read_file(file, largest_file);
  return text ? load(file, *text) : Loaded{.config = nullptr, .errors = {text.error()}, .warnings = {}};
}

Loaded load(const Path& file, const std::string& text) {
  return read_document(file, text, /*checks_files=*/true);
}

Result<Loaded> load_text_only(const Path& file) {
  return read_file(file, largest_file).transform([&](const auto& text) {
    return load_text_only(file, text);
  });
}

Loaded load_text_only(const Path& file, const std::string& text) {
  return read_document(file, text, /*checks_files=*/false);
}

}  // namespace glidepath::config
