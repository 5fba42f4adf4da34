#include "publish/stage/inventory.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <functional>

#include "config/stage_names.hpp"
#include "publish/stage/folder.hpp"
#include "publish/stage/renew.hpp"
#include "publish/stage/sharing.hpp"

namespace glidepath::stage {
namespace {

bool is_file_list(std::string_view name) {
  return std::ranges::any_of(
      std::array{"file_list.lst", "preentry_file_list.lst", "aftergroup_file_list.lst",
                 "aftergroup_preentry_file_list.lst"},
      [&](std::string_view list) { return config::stage_names::is_version_of(list, name); });
}

}  // namespace

Inventory::Survey Inventory::survey(const std::set<std::string>& in_use, UnixTime now) {
  Survey found;
  std::map<std::string, bool> editables;  // And whether each is in use.
  auto paths = signed_paths();
  paths.insert(in_use.begin(), in_use.end());
  for (const auto& path : paths) {
    const auto file = signed_file(path);
    const bool is_used = in_use.contains(path);
    if (!file && is_used) found.damage.push_back(file.error());
    // An old file is not offered though it has yet to be pruned, or the two would hand it back and forth.
    if (!file || (!is_used && file->modified < now - Seconds(retention).count())) continue;
    found.index.signed_files[path] = {file->content, is_used ? std::nullopt : std::optional(file->modified)};
    for (const auto& name : file->editable_files) editables[Path(path).replace_filename(name)] |= is_used;
  }
  for (const auto& [path, is_used] : editables) {
    const auto file = editable_file(path);
    if (file) found.index.editable_files[path] = *file;
    if (!file && is_used) found.damage.push_back(file.error());
  }
  std::erase_if(known_, [&](const auto& each) {
    return !paths.contains(each.first) && !editables.contains(each.first);
  });
  return found;
}

Result<Inventory::File> Inventory::signed_file(const std::string& path) {
  auto file = look_at(path);
  if (!file || suits_name(path, file->content.sha1)) return file;
  return fail("{} does not match its name", (root_ / path).string());
}

Result<Index::Editable> Inventory::editable_file(const std::string& path) {
  return look_at(path).and_then([&](const File& file) {
    return note_edits(root_ / path, file.content.sha1, instance_).transform([&](const Edits& edits) {
      return Index::Editable{file.content, edits};
    });
  });
}

Result<Inventory::File> Inventory::look_at(const std::string& path) {
  const auto file = root_ / path;
  struct stat status{};
  if (::lstat(file.c_str(), &status) != 0) return fail("cannot read {}: {}", file.string(), last_error());
  const Stamp stamp{status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  if (const auto known = known_.find(path); known != known_.end() && known->second.first == stamp) {
    known->second.second.modified = status.st_mtime;
    return known->second.second;
  }
  return read_served(file).transform([&](const std::string& content) {
    File seen{{sha1_of(content), content.size()}, status.st_mtime};
    if (is_file_list(file.filename().native())) seen.editable_files = editable_files_in(content);
    std::erase_if(seen.editable_files, std::not_fn(config::stage_names::is_servable));
    known_[path] = {stamp, seen};
    return seen;
  });
}

std::set<std::string> Inventory::signed_paths() const {
  using namespace config::stage_names;
  std::set<std::string> paths;
  for (const auto& folder : level_folders(root_)) {
    const auto level = folder == root_ ? Path() : folder.filename();
    if (!level.empty() && !is_servable(level.native())) continue;
    for (const auto& entry : readable_entries(folder)) {
      const std::string name = entry.path().filename();
      if (is_signed(name) && !is_version_of(config::stage_names::index, name)) paths.insert(level / name);
    }
  }
  return paths;
}

}  // namespace glidepath::stage
