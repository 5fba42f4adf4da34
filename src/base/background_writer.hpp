#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <string>
#include <thread>

#include "base/count.hpp"
#include "base/time.hpp"

namespace glidepath {

/// Writes lines to a descriptor from a thread of its own, so that a reader who has stopped reading holds up
/// nobody. Lines that find the buffer full are dropped and counted. Thread-safe.
class BackgroundWriter {
 public:
  BackgroundWriter(int fd, std::size_t capacity) : fd_(fd), capacity_(capacity) {}

  /// Returns false if the line was dropped.
  bool write(std::string_view line);

  /// Returns whether all that was accepted has been written by then.
  bool flush(Duration patience);

  [[nodiscard]] Count dropped() const;

 private:
  void work(const std::stop_token& stop);

  int fd_;
  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string waiting_;
  bool writing_ = false;
  Count dropped_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace glidepath
