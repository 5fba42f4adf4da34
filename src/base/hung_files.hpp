#pragma once

#include <functional>
#include <future>
#include <memory>

#include "base/files.hpp"
#include "base/time.hpp"

/// Deadlines for file access. A call on a mount that hangs cannot be interrupted, so it is made on a thread
/// that we can leave behind.
namespace glidepath {

/// Waits up to `patience` for `work`, which touches `path` and must own all that it uses. Once `path` or its
/// folder has missed a deadline, calls fail without waiting until it answers again.
Result<> run_unless_hung(const Path& path, const std::function<void()>& work, Duration patience);

/// The same for work that has a result.
template <class Work>
auto unless_hung(const Path& path, Work work, Duration patience = Seconds{5}) {
  const auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>(std::move(work));
  auto result = task->get_future();
  return run_unless_hung(path, [task] { (*task)(); }, patience).transform([&] { return result.get(); });
}

inline Result<std::string> read_file_unless_hung(const Path& path, std::size_t limit) {
  return unless_hung(path, [path, limit] { return read_file(path, limit); }).and_then(std::identity{});
}

}  // namespace glidepath
