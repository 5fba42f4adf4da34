#include "publish/stage/stage.hpp"

#include <fmt/ranges.h>

#include <set>

#include "config/stage_names.hpp"
#include "config/staging.hpp"
#include "publish/stage/folder.hpp"
#include "publish/stage/level.hpp"
#include "publish/stage/renew.hpp"
#include "publish/stage/sharing.hpp"

namespace glidepath::stage {
namespace {

std::string group_folder(std::string_view group) {
  return fmt::format("{}{}", config::stage_names::group_prefix, group);
}

LevelSignature top_level_of(const WebAddress& web) { return {web.descript_file, web.descript_sign}; }
LevelSignature group_level_of(const WebAddress& web) {
  return {web.group_descript_file, web.group_descript_sign};
}

Result<Manifest> write_levels(const config::Config& config) {
  const auto& stage = *config.stage;
  const auto top = write_level(stage.dir, *config.staging, config::Level::frontend);
  if (!top) return std::unexpected(top.error());
  Manifest manifest;
  for (const auto& group : config.groups) {
    const auto own = write_level(stage.dir / group_folder(group.name), *group.staging, config::Level::group);
    if (!own) return std::unexpected(own.error());
    manifest[group.name] = {.url = stage.url,
                            .group_url = fmt::format("{}/{}", stage.url, group_folder(group.name)),
                            .descript_file = top->description,
                            .descript_sign = top->signature_sha1,
                            .group_descript_file = own->description,
                            .group_descript_sign = own->signature_sha1};
  }
  return manifest;
}

/// Each with its folder, relative to the stage.
std::set<std::pair<Path, LevelSignature>> levels_of(const Manifest& manifest) {
  std::set<std::pair<Path, LevelSignature>> levels;
  for (const auto& [group, web] : manifest) {
    levels.emplace(Path(), top_level_of(web));
    levels.emplace(group_folder(group), group_level_of(web));
  }
  return levels;
}

Result<> renew_levels(const Path& root, const Manifest& manifest) {
  std::vector<std::string> damage;
  for (const auto& [folder, level] : levels_of(manifest)) {
    std::ranges::move(renew_level(root / folder, level), std::back_inserter(damage));
  }
  if (damage.empty()) return {};
  return fail("the stage is damaged: {}", fmt::join(damage, "; "));
}

Result<Manifest> write_and_verify(const config::Config& config) {
  return with_pruning_held_off(config.stage->dir, [&] {
    return write_levels(config).and_then([&](const Manifest& manifest) {
      return renew_levels(config.stage->dir, manifest).transform([&] { return manifest; });
    });
  });
}

}  // namespace

Result<Manifest> build(const config::Config& config) {
  if (const auto made = make_folder(config.stage->dir); !made) return std::unexpected(made.error());
  auto manifest = write_and_verify(config);
  const bool made_room = prune(config.stage->dir) > 0;
  return !manifest && made_room ? write_and_verify(config) : manifest;
}

Result<> keep_alive(const config::Config& config, const Manifest& manifest) {
  const auto& root = config.stage->dir;
  const auto renewed = with_pruning_held_off(root, [&] { return renew_levels(root, manifest); });
  // No pruning then, since a damaged description hides which names are in use.
  if (!renewed) return fail("{}; reload, or run `glidepath stage`, to repair it", renewed.error());
  prune(root);
  return {};
}

std::set<std::string> files_in_use(const Path& root, const Manifest& manifest) {
  std::set<std::string> paths;
  for (const auto& [folder, level] : levels_of(manifest)) {
    paths.insert(folder / level.description);
    const auto names = signed_files(root / folder, level);
    // A name that no file has, so that the level counts as damaged.
    if (!names) paths.insert(folder / config::stage_names::signature);
    for (const auto& name : names.value_or(std::set<std::string>{})) paths.insert(folder / name);
  }
  return paths;
}

Result<bool> content_differs(const Path& root, const Manifest& manifest, const std::string& group,
                             const config::StagedFile& file) {
  const auto web = group.empty() ? manifest.begin() : manifest.find(group);
  if (web == manifest.end()) return false;  // No pilot is sent there.
  const auto content = read_file(file.path, config::StagedFile::largest);
  if (!content) return std::unexpected(content.error());
  const auto folder = group.empty() ? root : root / group_folder(group);
  if (file.kind == config::StagedFile::Kind::editable)
    return would_replace_editable(folder / file.name, *content);
  const auto level = group.empty() ? top_level_of(web->second) : group_level_of(web->second);
  return signed_files(folder, level).transform([&](const std::set<std::string>& served) {
    return !served.contains(config::stage_names::signed_name(file.name, sha1_of(*content)));
  });
}

}  // namespace glidepath::stage
