#include "publish/stage/sharing.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <thread>
#include <vector>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "config/stage_names.hpp"
#include "publish/stage/folder.hpp"

namespace glidepath::stage {
namespace {

constexpr Seconds patience{30};

Descriptor open_lock(const Path& root) {
  const auto path = root / ".lock";
  // NFS locks only what is open for writing, but another account's file may be closed to that.
  Descriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (lock || errno != EACCES || ::access(path.c_str(), F_OK) != 0) return lock;
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
}

/// Files last used before the time returned may go. That is none until the clock has run without a jump for
/// a whole retention, as far as `.clock` shows: it holds the last reading, and the time of the last jump.
UnixTime oldest_use_to_keep(const Path& root) {
  constexpr Seconds longest_step = std::chrono::hours{3};  // A service comes here every hour.
  const auto now = Now::from_system().unix_time;
  const auto noted = read_file(root / ".clock", 64).value_or("");
  const auto words = split(noted, " \n");
  const auto last = words.size() == 2 ? parse_integer(words[0]) : std::nullopt;
  auto jumped_at = last ? parse_integer(words[1]).value_or(now) : 0;
  if (last && (*last < now - longest_step.count() || *last > now + longest_step.count())) jumped_at = now;
  // On a full disk this fails, and pruning is what makes room.
  std::ignore = replace_file(root / ".clock", fmt::format("{} {}\n", now, jumped_at), 0644);
  const auto oldest = now - Seconds(retention).count();
  return last && jumped_at < oldest ? oldest : std::numeric_limits<UnixTime>::min();
}

bool is_garbage(const Path& path, UnixTime oldest_use) {
  const std::string name = path.filename();
  if (name.starts_with(partial_prefix)) return true;
  struct stat status{};
  return config::stage_names::is_signed(name) && ::lstat(path.c_str(), &status) == 0 &&
         S_ISREG(status.st_mode) && status.st_mtime < oldest_use;
}

std::vector<Path> find_garbage(const Path& root, UnixTime oldest_use) {
  const auto may_go = [&](const Path& path) { return is_garbage(path, oldest_use); };
  std::vector<Path> garbage;
  for (const auto& folder : level_folders(root))
    std::ranges::copy_if(readable_entries(folder), std::back_inserter(garbage), may_go);
  return garbage;
}

}  // namespace

Result<Descriptor> hold_off_pruning(const Path& root) {
  auto lock = open_lock(root);
  if (!lock) return fail("cannot lock {}: {}", root.string(), last_error());
  // flock has no deadline of its own, and a stopped process must not hang us.
  const auto deadline = Now::from_system().instant + patience;
  while (::flock(lock.get(), LOCK_SH | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return fail("cannot lock {}: {}", root.string(), last_error());
    if (Now::from_system().instant > deadline) {
      return fail("another process has held {} for {}; is it stopped?", (root / ".lock").string(),
                  format_duration(patience));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return lock;
}

std::size_t prune(const Path& root) {
  const auto oldest_use = oldest_use_to_keep(root);
  const auto suspects = find_garbage(root, oldest_use);
  if (suspects.empty()) return 0;
  const auto lock = open_lock(root);
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return 0;

  std::size_t removed = 0;
  for (const auto& path : suspects) {
    if (!is_garbage(path, oldest_use)) continue;  // A writer used it before we had the lock.
    if (::unlink(path.c_str()) == 0) {
      ++removed;
    } else if (errno != ENOENT) {
      log::warning("cannot prune {}: {}", path.string(), last_error());
    }
  }
  return removed;
}

}  // namespace glidepath::stage
