#pragma once

#include <optional>
#include <thread>

#include "base/waiting.hpp"
#include "records/record_store.hpp"

namespace glidepath::records {

/// Records cycles from a thread of its own. Nothing that goes wrong here is more than a warning.
class Recorder {
 public:
  /// Never waits for the disk. If that falls behind, the oldest cycle still to be written is lost.
  void take(cycle::CyclePtr cycle);

 private:
  void work(const std::stop_token& stopping);
  Result<> write(const cycle::Cycle& cycle);
  std::string change_in(const cycle::Cycle& cycle, const Summary& summary);

  std::optional<RecordStore> store_;
  std::optional<std::vector<std::string>> closed_by_;  // In the cycle before.
  std::vector<std::string> removals_;                  // Likewise.
  bool failing_ = false;

  Mailslot<cycle::CyclePtr> waiting_{3};  // Each holds a whole pool in memory.
  std::jthread thread_{[this](const std::stop_token& stopping) { work(stopping); }};
};

}  // namespace glidepath::records
