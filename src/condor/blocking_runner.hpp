#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "base/process/processes.hpp"
#include "base/waiting.hpp"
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
    while (!std::ranges::all_of(tasks, &Task<T>::done)) (*resumptions_.take({}))();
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
  Mailslot<std::function<void()>> resumptions_{std::numeric_limits<std::size_t>::max()};
  process::Processes processes_;
  PrivateTokenLauncher tools_{processes_};
  process::Context context_{tools_, Now::from_system,
                            [this](std::function<void()> resume) { resumptions_.put(std::move(resume)); }};
};

}  // namespace glidepath::condor
