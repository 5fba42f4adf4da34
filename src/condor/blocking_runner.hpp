#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "base/process/processes.hpp"
#include "condor/private_tokens.hpp"
#include "condor/session.hpp"

namespace glidepath::condor {

/// Runs reads to their end on the calling thread, for a command that has no actors.
class BlockingRunner {
 public:
  [[nodiscard]] const process::Context& context() const { return context_; }

  /// Side by side.
  template <class T>
  std::vector<T> run_all(std::vector<Task<T>> tasks) {
    for (auto& task : tasks) task.start();
    while (!std::ranges::all_of(tasks, &Task<T>::done)) next_resumption()();
    std::vector<T> results;
    results.reserve(tasks.size());
    for (auto& task : tasks) results.push_back(task.result());
    return results;
  }

  template <class T>
  T run(Task<T> task) {
    std::vector<Task<T>> tasks;
    tasks.push_back(std::move(task));
    return std::move(run_all(std::move(tasks)).front());
  }

 private:
  std::function<void()> next_resumption() {
    std::unique_lock lock(mutex_);
    arrival_.wait(lock, [&] { return !resumptions_.empty(); });
    auto next = std::move(resumptions_.front());
    resumptions_.pop_front();
    return next;
  }

  std::mutex mutex_;
  std::condition_variable arrival_;
  std::deque<std::function<void()>> resumptions_;
  process::Processes processes_;
  PrivateTokenLauncher tools_{processes_};
  process::Context context_{tools_, Now::from_system, [this](std::function<void()> resume) {
                              const std::scoped_lock lock(mutex_);
                              resumptions_.push_back(std::move(resume));
                              arrival_.notify_one();
                            }};
};

}  // namespace glidepath::condor
