#include "publish/stage/folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/crypto.hpp"
#include "base/log.hpp"
#include "config/stage_names.hpp"
#include "config/staging.hpp"

namespace glidepath::stage {
namespace {

namespace fs = std::filesystem;

constexpr auto open_to_all = fs::perms::all & ~(fs::perms::group_write | fs::perms::others_write);

/// Like replace_file, but yields to a file that appears meanwhile, which may already hold an edit.
Result<> create_file(const Path& path, std::string_view content) {
  const auto aside =
      path.parent_path() / fmt::format("{}{}", partial_prefix, crypto::hex(crypto::random_bytes(8)));
  auto created = replace_file(aside, content, readable_by_all);
  if (created && ::link(aside.c_str(), path.c_str()) != 0 && errno != EEXIST) {
    created = fail("cannot write {}: {}", path.string(), last_error());
  }
  ::unlink(aside.c_str());
  return created;
}

/// Holds the hash of what we last put there, which tells an operator's edit from an outdated copy.
Path record_of(const Path& editable) {
  return editable.parent_path() / fmt::format(".{}.staged", editable.filename().string());
}

}  // namespace

std::string sha1_of(std::string_view content) { return crypto::hex(crypto::sha1(content)); }

bool is_absent(const Path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) != 0 && errno == ENOENT;
}

std::vector<Path> level_folders(const Path& root) {
  std::vector folders{root};
  for (const auto& entry : readable_entries(root)) {
    std::error_code error;
    if (entry.path().filename().string().starts_with(config::stage_names::group_prefix) &&
        fs::is_directory(entry.symlink_status(error)))
      folders.push_back(entry);
  }
  return folders;
}

Result<> make_folder(const Path& folder) {
  std::error_code error;
  // Undoes a strict umask, but not for the parents: one of them may be the state_dir.
  if (fs::create_directories(folder, error)) {
    fs::permissions(folder, open_to_all, fs::perm_options::add, error);
  }
  if (error) return fail("cannot make {}: {}", folder.string(), error.message());
  return {};
}

Result<std::string> read_served(const Path& path) {
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
    if (S_ISLNK(status.st_mode)) return fail("{} is a link, which is not served", path.string());
    if ((status.st_mode & S_IROTH) == 0) return fail("{} is not readable by all", path.string());
  }
  return read_file(path, config::StagedFile::largest);
}

Result<> mark_used(const Path& path, std::string_view content) {
  if (::utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) == 0) return {};
  return replace_file(path, content, readable_by_all);  // It belongs to another account.
}

Result<> set_last_use(const Path& path, UnixTime time) {
  const std::array<timespec, 2> times{{{.tv_sec = 0, .tv_nsec = UTIME_OMIT}, {.tv_sec = time, .tv_nsec = 0}}};
  if (::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) == 0) return {};
  return fail("cannot set the time of {}: {}", path.string(), last_error());
}

Result<> put_signed(const Path& path, std::string_view content) {
  if (is_absent(path)) return replace_file(path, content, readable_by_all);
  if (read_served(path) == content) return mark_used(path, content);
  log::warning("repairing {}, which is damaged", path.string());
  ::rmdir(path.c_str());  // A rename replaces anything but a folder.
  return replace_file(path, content, readable_by_all);
}

Result<> put_editable(const Path& path, std::string_view content) {
  const auto record = record_of(path);
  const auto recorded = read_file(record, 64);
  const auto sha1 = sha1_of(content);
  const auto update_record = [&] {
    return recorded == sha1 ? Result<>{} : replace_file(record, sha1, readable_by_all);
  };

  if (is_absent(path)) {
    if (auto created = create_file(path, content); !created) return created;
  }
  const auto served = read_file(path, config::StagedFile::largest).transform(sha1_of);
  if (!served) return std::unexpected(served.error());
  if (served == sha1) return update_record();
  if (recorded == *served) return replace_file(path, content, readable_by_all).and_then(update_record);
  if (recorded && recorded != sha1) {
    log::warning(
        "keeping the edits in {}, though its source has changed too; copy the source over it to end them",
        path.string());
  }
  return {};
}

bool is_as_staged(const Path& editable, std::string_view sha1) {
  return read_file(record_of(editable), 64) == sha1;
}

bool would_replace_editable(const Path& path, std::string_view content) {
  const auto served = read_file(path, config::StagedFile::largest).transform(sha1_of);
  return !served || (served != sha1_of(content) && is_as_staged(path, *served));
}

}  // namespace glidepath::stage
