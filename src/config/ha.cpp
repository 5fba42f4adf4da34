#include "config/ha.hpp"

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/text.hpp"
#include "config/reader.hpp"

namespace glidepath::config {
namespace {

constexpr std::string_view punctuation_of_a_host = "._-";

/// Equal, or equal but that one lacks the domain.
bool is_same_host(std::string_view a, std::string_view b) {
  const auto first_label = [](std::string_view name) { return name.substr(0, name.find('.')); };
  return equal_ignoring_case(a, b) || equal_ignoring_case(first_label(a), b) ||
         equal_ignoring_case(a, first_label(b));
}

std::optional<std::string> listed_as(const std::string& name, const std::vector<std::string>& instances) {
  if (std::ranges::contains(instances, name)) return name;
  auto alike = instances | std::views::filter(std::bind_front(is_same_host, name));
  return std::ranges::distance(alike) == 1 ? std::optional(alike.front()) : std::nullopt;
}

void drop_keys(YAML::Node section, std::initializer_list<const char*> keys) {
  if (!section.IsMap()) return;
  for (const auto* key : keys) section.remove(key);
}

void drop_token_dirs(YAML::Node level) {
  if (!level.IsMap()) return;
  drop_keys(level["factories"], {"token_dir"});
  if (!level["factories"].IsSequence()) return;
  for (const YAML::Node& factory : level["factories"]) drop_keys(factory, {"token_dir"});
}

std::map<std::string, std::string> digests_of(const std::string& text) {
  auto root = YAML::Load(text);
  drop_keys(root, {"state_dir", "monitor", "records"});
  drop_keys(root["ha"], {"instance"});
  drop_keys(root["stage"], {"dir", "listen"});
  drop_keys(root["pool"], {"token_dir"});
  drop_token_dirs(root);
  if (root["groups"].IsMap()) {
    for (const auto& group : root["groups"]) drop_token_dirs(group.second);
  }
  std::map<std::string, std::string> digests;
  for (const auto& each : root) {
    const auto& key = each.first.Scalar();
    digests[is_name(key, "_") ? key : "others"] = fmt::format("{:x}", stable_hash(YAML::Dump(each.second)));
  }
  return digests;
}

}  // namespace

std::optional<Ha> read_ha(const Field& field, const std::string& host, const std::string& text) {
  if (!field) return std::nullopt;
  Ha ha{.instances = {}, .instance = host};
  auto section = field.section();
  section["takeover_after"].read(ha.takeover_after);
  if (ha.takeover_after < Seconds{6})
    section["takeover_after"].warn(
        "leaves a heartbeat under 2s to be written and read back, so nobody may lead");
  const bool is_named = section["instance"].read_name(ha.instance, punctuation_of_a_host);
  const auto instances = section["instances"].required();
  for (const auto& item : instances.items())
    item.read_name(ha.instances.emplace_back(), punctuation_of_a_host);
  if (ha.instances.size() != 2 || equal_ignoring_case(ha.instances[0], ha.instances[1])) {
    if (instances) instances.error("needs two different names, such as [fe1.example.org, fe2.example.org]");
    return std::nullopt;
  }

  const auto listed = listed_as(ha.instance, ha.instances);
  const auto choice = fmt::format("{}", fmt::join(ha.instances, " or "));
  if (!listed && is_named) section["instance"].error(fmt::format("'{}' is not {}", ha.instance, choice));
  // A file whose text alone is wanted may be read on any host.
  if (!listed && !is_named && field.checks_files())
    instances.error(fmt::format("this host, {}, is not {}; list it, or set ha.instance", host, choice));
  ha.instance = listed.value_or(ha.instances[0]);
  ha.digests = digests_of(text);
  return ha;
}

}  // namespace glidepath::config
