#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "util/time.hpp"

namespace glidepath {

/// Sleeps, but no longer than until it is told to stop.
inline void pause(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

/// Where one thread leaves an answer for another.
template <class Letter>
class Letterbox {
 public:
  void put(Letter letter) {
    const std::scoped_lock lock(mutex_);
    letter_ = std::move(letter);
    filled_.notify_one();
  }

  /// Waits as long as it takes. Nothing if told to stop first.
  std::optional<Letter> take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, stop, [&] { return letter_.has_value(); });
    return std::exchange(letter_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::optional<Letter> letter_;
};

}  // namespace glidepath
