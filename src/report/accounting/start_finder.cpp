#include "report/accounting/start_finder.hpp"

namespace glidepath::accounting {

StartFinder::BySchedd StartFinder::advance(const Snapshot& snapshot) {
  const auto earlier = std::exchange(reads_, {});
  BySchedd found;
  for (const auto& [schedd, queue] : snapshot.queues) {
    if (!queue) continue;
    auto& read = reads_[schedd] = {.began = queue->read_at};
    for (const auto& shape : queue->shapes) {
      for (const auto& run : shape.runs) {
        if (run.started >= read.began) read.later_runs.insert(run.id);
      }
    }
    const auto before = earlier.find(schedd);
    // If its clock was set back, new starts would look old.
    if (before == earlier.end() || read.began < before->second.began) continue;
    auto& starts = found[schedd];
    for (const auto& shape : queue->shapes) {
      for (const auto& run : shape.runs) {
        // The time matters too, since a suspended job is not listed, and comes back with the same run.
        if (run.started < before->second.began || before->second.later_runs.contains(run.id)) continue;
        if (starts.empty() || starts.back().shape != &shape) starts.push_back({&shape});
        starts.back().waits.push_back(run.waited);
      }
    }
  }
  return found;
}

}  // namespace glidepath::accounting
