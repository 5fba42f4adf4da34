#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "cli/plan/changes.hpp"
#include "config/staging.hpp"
#include "config/written.hpp"

namespace glidepath::cli {
namespace {

using Change = SettingChange::Kind;

/// Whether the names that both have come in another order.
bool is_reordered(const std::vector<std::string>& running, const std::vector<std::string>& planned) {
  const auto shared_with = [](const std::vector<std::string>& others) {
    return std::views::filter([set = std::set(others.begin(), others.end())](const std::string& name) {
      return set.contains(name);
    });
  };
  return !std::ranges::equal(running | shared_with(planned), planned | shared_with(running));
}

// ---- Any key, by what the two files state

/// In YAML's flow style. A command's arguments may hold a secret.
std::string flow_text(const Json& value, std::string_view key = {}) {
  if (value.is_string()) return value;
  if (key == "command" && value.size() > 1) return fmt::format("[{}, ...]", flow_text(value.front()));
  std::vector<std::string> parts;
  for (const auto& [name, member] : value.items())
    parts.push_back(value.is_object() ? fmt::format("{}: {}", name, flow_text(member, name))
                                      : flow_text(member));
  return value.is_array() ? fmt::format("[{}]", fmt::join(parts, ", "))
                          : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

/// What an operator knows an item of a list by. Nothing for one such as a downtime.
std::optional<std::string> label_of(const Json& item) {
  for (const auto* key : {"collector", "path", "name", "file", "public_key", "username_file"}) {
    if (item.contains(key)) return flow_text(item[key]);
  }
  return std::nullopt;
}

/// A list's items by label or by text, in their order. A lone value counts as a list of one.
Json by_label(const Json& list) {
  auto items = Json::object();
  for (const auto& item : list) {
    const auto label = label_of(item).value_or(flow_text(item));
    auto unique = label;
    for (int n = 2; items.contains(unique); ++n) unique = fmt::format("{} #{}", label, n);
    items[unique] = item;
  }
  return items;
}

Json as_list(const Json& value) { return value.is_array() || value.is_null() ? value : Json::array({value}); }

std::vector<std::string> keys_of(const Json& mapping) {
  std::vector<std::string> keys;
  for (const auto& each : mapping.items()) keys.push_back(each.key());
  return keys;
}

/// Calls `visit` with each key of either, and its value in each. A value that is absent is a null pointer.
void for_each_key(const Json& running, const Json& planned, const auto& visit) {
  for (const auto& [key, value] : planned.items())
    visit(key, running.contains(key) ? &running[key] : nullptr, &value);
  for (const auto& [key, value] : running.items()) {
    if (!planned.contains(key)) visit(key, &value, nullptr);
  }
}

/// It knows few keys by name, so that a new one cannot go unreported.
class TreeComparison {
 public:
  explicit TreeComparison(Diff& diff) : diff_(diff) {}

  /// The top level, or a group.
  void compare_level(const std::string& prefix, const Json& running, const Json& planned) {
    for_each_key(running, planned, [&](const std::string& key, const Json* before, const Json* after) {
      found_ = key == "files"                                            ? &diff_.files
               : key.starts_with("credential") || key == "security_name" ? &diff_.credentials
                                                                         : &diff_.settings;
      if (prefix.empty() && key == "groups" && before != nullptr && after != nullptr) {
        compare_groups(*before, *after);
      } else {
        compare(prefix, key, before, after);
      }
      // Earlier tiers are used first.
      if (key == "tiers" && before != nullptr && after != nullptr &&
          is_reordered(keys_of(*before), keys_of(*after)))
        diff_.settings.push_back({"tiers", Change::reordered});
    });
  }

 private:
  void compare_groups(const Json& running, const Json& planned) {
    if (is_reordered(keys_of(running), keys_of(planned)))
      diff_.settings.push_back({"groups", Change::reordered});
    for_each_key(running, planned, [&](const std::string& name, const Json* before, const Json* after) {
      if (before != nullptr && after != nullptr)
        return compare_level("groups." + name + '.', *before, *after);
      found_ = &diff_.settings;
      note("groups." + name, {}, before, after);
    });
  }

  void compare(const std::string& prefix, const std::string& key, const Json* running, const Json* planned) {
    const Json nothing;
    const auto& before = running != nullptr ? *running : nothing;
    const auto& after = planned != nullptr ? *planned : nothing;
    const auto found_before = found_->size();
    if (key != "command" && (before.is_array() || after.is_array())) {
      compare_lists(prefix + key, by_label(as_list(before)), by_label(as_list(after)));
    } else if (key != "command" && !before.is_string() && !after.is_string()) {
      compare_mappings(prefix + key, before, after);
    } else if (before != after) {
      note(prefix + key, key, running, planned);
    }
    // An empty section can have a meaning, as `untar` has.
    if (found_->size() == found_before && (running == nullptr || planned == nullptr))
      note(prefix + key, key, running, planned);
  }

  void compare_mappings(const std::string& path, const Json& running, const Json& planned) {
    for_each_key(running, planned, [&](const std::string& key, const Json* before, const Json* after) {
      compare(path + '.', key, before, after);
    });
  }

  void compare_lists(const std::string& path, const Json& running, const Json& planned) {
    for_each_key(running, planned, [&](const std::string& label, const Json* before, const Json* after) {
      const auto item = fmt::format("{}[{}]", path, label);
      if (before == nullptr || after == nullptr) {
        note(path, {}, before, after);
      } else if (before->is_object() && after->is_object()) {
        compare_mappings(item, *before, *after);
      } else if (*before != *after) {
        note(item, {}, before, after);
      }
    });
    if (is_reordered(keys_of(running), keys_of(planned))) found_->push_back({path, Change::reordered});
  }

  void note(const std::string& path, std::string_view key, const Json* running, const Json* planned) {
    const auto text = [&](const Json* value) {
      return value == nullptr ? std::nullopt : std::optional(flow_text(*value, key));
    };
    const auto kind = running == nullptr   ? Change::added
                      : planned == nullptr ? Change::removed
                                           : Change::changed;
    found_->push_back({path, kind, text(running), text(planned)});
  }

  Diff& diff_;
  SettingChanges* found_ = nullptr;
};

/// Attrs are compared as they were loaded, since quotes decide their type and their values may be secrets.
Json without_attrs(Json top) {
  const auto strip = [](Json& level) {
    if (!level.is_object()) return;
    level.erase("attrs");
    level.erase("start");
  };
  strip(top);
  for (auto& group : top["groups"]) strip(group);
  return top;
}

// ---- Attrs

std::string attr_text(const config::Attr& attr, bool hidden) {
  using Type = config::Attr::Type;
  const auto* const quote = attr.type == Type::string ? "\"" : "";
  std::vector<std::string_view> flags;
  if (attr.type == Type::expression) flags.emplace_back("expr");
  if (attr.type == Type::integer && hidden) flags.emplace_back("int");
  if (!attr.parameter) flags.emplace_back("constant");
  if (attr.glidein_publish) flags.emplace_back("glidein_publish");
  if (attr.job_publish) flags.emplace_back("job_publish");
  const auto value = hidden ? "<hidden>" : fmt::format("{0}{1}{0}", quote, attr.value);
  return flags.empty() ? value : fmt::format("{} ({})", value, fmt::join(flags, ", "));
}

void compare_attrs(const LevelPair& level, SettingChanges& changes) {
  using config::Attr;
  const auto& [group, running, planned] = level;
  const auto prefix = level.prefix();
  if (running->start != planned->start)
    changes.push_back({prefix + "start", Change::changed, running->start, planned->start});
  for (const auto& attr : planned->attrs) {
    const auto key = prefix + "attrs." + attr.name;
    const auto before = std::ranges::find(running->attrs, attr.name, &Attr::name);
    if (before == running->attrs.end()) {
      changes.push_back({key, Change::added, std::nullopt, attr_text(attr, may_be_secret(attr))});
    } else if (*before != attr) {
      const bool hidden = may_be_secret(*before) || may_be_secret(attr);
      changes.push_back({key, Change::changed, attr_text(*before, hidden), attr_text(attr, hidden)});
    }
  }
  for (const auto& attr : running->attrs) {
    if (!std::ranges::contains(planned->attrs, attr.name, &Attr::name))
      changes.push_back(
          {prefix + "attrs." + attr.name, Change::removed, attr_text(attr, may_be_secret(attr))});
  }
  // A pilot's HTCondor reads them in this order.
  const auto names = [](const config::Staging* staging) {
    return std::ranges::to<std::vector>(staging->attrs | std::views::transform(&Attr::name));
  };
  if (is_reordered(names(running), names(planned))) changes.push_back({prefix + "attrs", Change::reordered});
}

}  // namespace

std::vector<LevelPair> levels_of(const config::Config& running, const config::Config& planned) {
  static const config::Staging none;
  std::vector<LevelPair> levels{{"", running.staging.get(), planned.staging.get()}};
  for (const auto& group : planned.groups) {
    const auto before = std::ranges::find(running.groups, group.name, &config::Group::name);
    levels.push_back(
        {group.name, before == running.groups.end() ? &none : before->staging.get(), group.staging.get()});
  }
  return levels;
}

void add_setting_changes(const config::Config& running, const config::Config& planned, Diff& diff) {
  TreeComparison(diff).compare_level("", without_attrs(as_written(running)),
                                     without_attrs(as_written(planned)));
  for (const auto& level : levels_of(running, planned)) compare_attrs(level, diff.attrs);
}

}  // namespace glidepath::cli
