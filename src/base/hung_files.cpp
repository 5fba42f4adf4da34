#include "base/hung_files.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>

namespace glidepath {
namespace {

struct Hang {
  Instant retry_at;
  Seconds pause{5};

  /// Each retry may cost another thread for good, so they get rarer without limit.
  void put_off_retry() { retry_at = Now::from_system().instant + std::exchange(pause, 2 * pause); }
};

struct Registry {
  std::mutex mutex;
  std::condition_variable work_ended;
  std::map<Path, Hang> hangs;
};

Registry& registry() {
  static auto* const only = new Registry;  // Never destroyed, since a thread may wake as the process exits.
  return *only;
}

std::thread start(const Path& path, const std::function<void()>& work, std::shared_ptr<bool> ended) {
  return std::thread([path, work, ended = std::move(ended)] {
    work();
    const std::scoped_lock lock(registry().mutex);
    *ended = true;
    registry().hangs.erase(path);
    registry().work_ended.notify_all();
  });
}

}  // namespace

Result<> run_unless_hung(const Path& path, const std::function<void()>& work, Duration patience) {
  auto& [mutex, work_ended, hangs] = registry();
  const auto hung = [&] { return fail("cannot read {}: its file system does not answer", path.string()); };
  const auto ended = std::make_shared<bool>(false);
  std::unique_lock lock(mutex);
  if (hangs.contains(path.parent_path())) return hung();
  const auto known = hangs.find(path);
  if (known != hangs.end() && Now::from_system().instant < known->second.retry_at) return hung();

  std::thread thread;
  try {
    thread = start(path, work, ended);
  } catch (const std::system_error&) {  // No more threads are allowed us.
    if (known != hangs.end()) return hung();
    lock.unlock();
    work();
    return {};
  }
  // A retry is not waited for. It is there for a path that leads elsewhere by now, as after a new mount.
  // The wait is in slices, so that time in which this process was stopped does not count against the file.
  const int slices = known == hangs.end() ? 10 : 0;
  for (int slice = 0; slice < slices; ++slice)
    work_ended.wait_for(lock, patience / slices, [&] { return *ended; });
  if (*ended) {
    lock.unlock();
    thread.join();
    return {};
  }
  thread.detach();
  if (auto& hang = hangs[path]; Now::from_system().instant >= hang.retry_at) hang.put_off_retry();
  return hung();
}

}  // namespace glidepath
