#include <algorithm>

#include "cli/plan/changes.hpp"
#include "config/staging.hpp"
#include "publish/stage/stage.hpp"

namespace glidepath::cli {

SettingChanges staged_content_changes(const cycle::Setup& running, const config::Config& planned) {
  SettingChanges changes;
  for (const auto& level : levels_of(*running.config, planned)) {
    for (const auto& file : level.planned->files) {
      const auto before = std::ranges::find(level.running->files, file.name, &config::StagedFile::name);
      if (before == level.running->files.end() || before->kind != file.kind) continue;
      const auto differs =
          stage::content_differs(running.config->stage->dir, *running.manifest, level.group, file);
      if (!differs.value_or(true)) continue;
      changes.push_back({.key = fmt::format("{}files[{}]", level.prefix(), file.name),
                         .change = SettingChange::Kind::content,
                         .running = differs ? std::nullopt : std::optional("unknown: " + differs.error())});
    }
  }
  return changes;
}

}  // namespace glidepath::cli
