// The `config` element of both levels, and the policy.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "config/glideinwms_policy.hpp"
#include "migrate/import/frontend.hpp"
#include "migrate/import/layout.hpp"

namespace glidepath::importer {
namespace {

enum class Where : std::uint8_t { top, group, both };

struct Limit {
  std::string_view element;
  Where where;
  std::string_view defaults;  // Each attribute, then its default.
};

constexpr std::array limits{
    Limit{"running_glideins_per_entry", Where::group, "max 10000 min 0 relative_to_queue 1.15"},
    Limit{"idle_glideins_per_entry", Where::group, "max 100 reserve 5"},
    Limit{"idle_vms_per_entry", Where::group, "max 100 curb 5"},
    Limit{"running_glideins_total", Where::both, "max 100000 curb 90000"},
    Limit{"idle_vms_total", Where::both, "max 1000 curb 200"},
    Limit{"running_glideins_total_global", Where::top, "max 100000 curb 90000"},
    Limit{"idle_vms_total_global", Where::top, "max 1000 curb 200"},
    Limit{"idle_glideins_lifetime", Where::group, "max 0"},
    Limit{"partitionable_glidein", Where::group, "min_memory 2500"},
};

bool keeps_numbers(const Frontend& frontend) {
  return config::Sizing{.policy = frontend.policy}.traits().unlike_glideinwms.empty();
}

/// For a key that only GlideinWMS's arithmetic reads. It is written all the same, since `compare` needs it.
void note_if_unused(Frontend& frontend, int line, const std::string& key) {
  if (keeps_numbers(frontend)) return;
  frontend.unused_keys.insert(key);
  frontend.notes.note(line, "{} has no effect under `policy: {}`; it is kept for `compare` and `policy: {}`",
                      key, frontend.policy, config::glideinwms_policy());
}

/// In its shortest form, or nothing if it is no number.
std::optional<std::string> real(Frontend& frontend, const Setting& setting) {
  const auto text = trim(setting.value);
  double value = -1;
  if (std::from_chars(text.begin(), text.end(), value).ptr == text.end() && value >= 0 && value <= 1e6)
    return fmt::format("{}", value);
  frontend.notes.unresolved(setting.line, "{}=\"{}\" is not a number from 0 to 1000000, and is left out",
                            setting.name, setting.value);
  return std::nullopt;
}

void add_limit(Frontend& frontend, Level& level, const Limit& limit) {
  auto& xml = level.xml["config"][limit.element];
  auto values = yaml::compact(yaml::mapping());
  std::map<std::string, std::optional<std::int64_t>> counts;
  const auto words = split(limit.defaults, " ");
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const auto setting = xml.get(words[i], words[i + 1]);
    const auto value = setting.name == "relative_to_queue"
                           ? real(frontend, setting)
                           : (counts[setting.name] = frontend.count(setting)).transform([](auto n) {
                               return std::to_string(n);
                             });
    if (!value || value == words[i + 1]) continue;
    values.add(setting.name, yaml::word(*value));
    if (std::ranges::contains(split("relative_to_queue reserve min_memory", " "), setting.name))
      note_if_unused(frontend, setting.line, fmt::format("{}.{}", limit.element, setting.name));
  }
  if (counts["max"] && xml.get("curb") && counts["curb"] > counts["max"])
    frontend.notes.warn(xml.line, "the curb of {} is above its max, so it has no effect", limit.element);
  level.keys.add(std::string(limit.element), values, xml.take_all_comments());
}

void add_removal(Frontend& frontend, Level& group) {
  auto& xml = group.xml["config"]["glideins_removal"];
  auto removal = yaml::compact(yaml::mapping());
  const auto type = xml.get("type", "NO");
  if (std::ranges::contains(split("WAIT IDLE ALL DISABLE", " "), type.value)) {
    removal.add("type", yaml::text(lower(type.value)));
  } else if (type.value != "NO") {
    frontend.notes.unresolved(
        type.line,
        "removal type {} has no counterpart: set removal.type in group {} to no, wait, idle, all or disable",
        type.value, group.name);
  }
  for (const auto* key : {"margin", "wait"}) {
    if (const auto count = frontend.count(xml.get(key, "0")); count > 0)
      removal.add(key, yaml::word(std::to_string(*count)));
  }
  const auto tracking = xml.get("requests_tracking", "False");
  const bool matters = !removal.is_empty() && type.value != "DISABLE";
  if (matters && !tracking.value.empty()) removal.add("track_requests", yaml::flag(true));
  if (!tracking.value.empty() && !tracking.is_true() && (matters || tracking)) {
    frontend.notes.note(tracking.line, "requests_tracking=\"{}\" acted as true in GlideinWMS; {}",
                        tracking.value,
                        matters ? "that is kept as track_requests: true, under which `wait` has no effect"
                                : "here it makes no difference, so it is left out");
  }
  for (const auto& each : removal.children) {
    if (each.key != "margin" && each.value != "disable")
      note_if_unused(frontend, xml.line, "removal." + each.key);
  }
  group.keys.add("removal", removal, xml.take_all_comments());
}

void add_switches(Frontend& frontend, Level& level) {
  auto& xml = level.xml["config"];
  const auto attenuation = xml.get("ramp_up_attenuation", "3");
  if (const auto value = real(frontend, attenuation); value && value != "3") {
    if (level.is_group()) {
      level.keys.add("ramp_up_attenuation", yaml::word(*value));
      note_if_unused(frontend, attenuation.line, "ramp_up_attenuation");
    } else {
      frontend.notes.note(attenuation.line,
                          "GlideinWMS never used the top level's ramp_up_attenuation, so it is left out; "
                          "in Glidepath it would override every group's");
    }
  }
  const auto ignoring = xml.get("ignore_down_entries");
  const bool inherited =
      level.is_group() && frontend.top.xml["config"].get("ignore_down_entries").value == "True";
  if (!ignoring.value.empty() && (ignoring.value == "True") != inherited)
    level.keys.add("ignore_down_entries", yaml::flag(!inherited));
  if (ignoring.is_true() && ignoring.value != "True")
    frontend.notes.note(ignoring.line,
                        "ignore_down_entries=\"{}\" acted as false, since only True counted; that is kept",
                        ignoring.value);
}

/// What the operator must know of the policy before switching.
std::vector<std::string> consequences(const Frontend& frontend) {
  if (keeps_numbers(frontend)) {
    return {
        fmt::format("requests are sized as in GlideinWMS, where idle slots that fit no job hold back pilots; "
                    "`glidepath plan --policy {}` shows what the default policy would ask",
                    config::Sizing{}.policy)};
  }
  return {
      fmt::format("requests are sized by `policy: {0}`, and not as in GlideinWMS. `glidepath compare` checks "
                  "the translation under `policy: {1}`, and `import --policy {1}` keeps the old numbers",
                  frontend.policy, config::glideinwms_policy()),
      "a Factory will submit about twice as many pilots, remove many of them from its queues again, and "
      "start more small ones. Tell its operators before you switch",
      "the running_glideins and idle_vms limits now count pilots, and not slot ads. A pilot of 8 cores "
      "was up to 9 ads, so lower any limit that is meant to bind"};
}

void add_policy(Frontend& frontend) {
  Comments comments;
  for (auto& text : consequences(frontend)) {
    frontend.notes.add(Note::Weight::note, frontend.top.xml.line, text);
    text.front() = static_cast<char>(std::toupper(text.front()));
    comments.push_back(wrapped(text + '.'));
  }
  if (!frontend.unused_keys.empty()) {
    comments.push_back(wrapped(fmt::format("These keys have no effect under this policy: {}.",
                                           fmt::join(frontend.unused_keys, ", "))));
  }
  frontend.top.keys.add("policy", yaml::word(std::string(to_string(frontend.policy))), std::move(comments));
}

}  // namespace

void import_limits(Frontend& frontend) {
  for (auto* level : frontend.levels()) {
    level->keys.remark(level->xml["config"].take_comments());
    for (const auto& limit : limits) {
      if (limit.where != (level->is_group() ? Where::top : Where::group)) add_limit(frontend, *level, limit);
    }
    add_switches(frontend, *level);
    if (level->is_group()) add_removal(frontend, *level);
    level->keys.remark(level->xml["config"].take_all_comments());
  }
  add_policy(frontend);
}

}  // namespace glidepath::importer
