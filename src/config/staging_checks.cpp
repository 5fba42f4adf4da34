// The checks on `stage`, `attrs` and `files` that need the whole configuration.

#include <algorithm>

#include "config/config.hpp"
#include "config/reader.hpp"
#include "config/staging.hpp"

namespace glidepath::config {
namespace {

namespace fs = std::filesystem;

/// A file or folder that no pilot may see.
struct PrivatePath {
  Path path;
  std::string_view role;
};

std::vector<PrivatePath> private_paths(const Config& config) {
  std::vector<PrivatePath> paths;
  const auto add = [&](const Path& path, std::string_view role) {
    if (!path.empty() && !std::ranges::contains(paths, path, &PrivatePath::path))
      paths.push_back({path, role});
  };
  const auto add_tokens = [&](const Path& folder) {
    add(folder, "a token_dir");
    // Each by itself too, since it may be a link to a file kept elsewhere.
    for (const auto& token : readable_entries(folder)) add(token.path(), "a token");
  };
  add(config.pool.pilot_signing_key.value_or(""), "the pilot_signing_key");
  if (config.pool.ssl) add(config.pool.ssl->key, "the key in pool.ssl");
  add(config.pool.site_signing_keys.value_or(""), "the site_signing_keys");
  for (const auto& group : config.groups) {
    for (const auto& credential : group.credentials) {
      for (const auto& path : credential.paths()) add(path, "a credential");
    }
  }
  add_tokens(config.pool.token_dir);
  for (const auto& factory : config.factories) add_tokens(factory.token_dir);
  return paths;
}

Path resolved(const Path& path) {
  std::error_code error;
  const auto real = fs::weakly_canonical(path, error);
  return error ? path : real;
}

/// Whether `path` is `place` or lies below it, through any links. Neither need exist yet.
bool is_within(const Path& path, const Path& place) {
  std::error_code error;
  if (fs::equivalent(path, place, error)) return true;
  const auto relative = resolved(path).lexically_relative(resolved(place));
  return !relative.empty() && *relative.begin() != "..";
}

/// The field at the end of `keys`, or the last one on the way that was written.
Field descend(Field field, std::initializer_list<std::string_view> keys) {
  for (const auto key : keys) {
    if (!field.is_section()) break;
    for (const auto& [name, child] : field.named_items()) {
      if (name == key) field = child;
    }
  }
  return field;
}

void check_folder(Section& top, const Config& config, std::vector<PrivatePath> secrets) {
  secrets.push_back({config.state_dir, "the state_dir"});
  const auto exposed = std::ranges::find_if(
      secrets, [&](const auto& secret) { return is_within(secret.path, config.stage->dir); });
  if (exposed == secrets.end()) return;
  descend(top["stage"], {"dir"})
      .error(fmt::format("anyone can read {}, and it holds {} ({}); give the stage a folder of its own",
                         config.stage->dir.string(), exposed->role, exposed->path.string()));
}

/// `locate` finds the level's `files`. It is called only on a mistake, as a second reading repeats errors.
void check_files(const Staging& staging, const std::vector<PrivatePath>& secrets, const auto& locate) {
  for (std::size_t i = 0; i < staging.files.size(); ++i) {
    const auto& path = staging.files[i].path;
    const auto secret = std::ranges::find_if(secrets, [&](const auto& s) { return is_within(path, s.path); });
    if (path.empty() || secret == secrets.end()) continue;
    locate().items().at(i).error(fmt::format("{} comes from {} ({}), and anyone can read the stage",
                                             path.string(), secret->role, secret->path.string()));
  }
}

void check_overrides(Section& top, const Config& config, const Group& group) {
  for (const auto& attr : group.staging->attrs) {
    const auto outer = std::ranges::find(config.staging->attrs, attr.name, &Attr::name);
    if (!attr.parameter || outer == config.staging->attrs.end() || outer->parameter) continue;
    descend(top["groups"], {group.name, "attrs", attr.name})
        .warn(
            "has no effect: on a pilot the top level's constant beats a parameter; set parameter: false "
            "here");
  }
}

}  // namespace

void check_staging(Section& top, const Config& config) {
  const auto secrets = private_paths(config);
  check_folder(top, config, secrets);
  check_files(*config.staging, secrets, [&] { return top["files"]; });
  for (const auto& group : config.groups) {
    check_files(*group.staging, secrets, [&] { return descend(top["groups"], {group.name, "files"}); });
    check_overrides(top, config, group);
  }
}

}  // namespace glidepath::config
