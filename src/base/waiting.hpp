#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "base/time.hpp"

namespace glidepath {

/// Sleeps, but no longer than until it is told to stop.
inline void pause(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

/// Where one thread leaves an answer for another.
template <class Item>
class Mailslot {
 public:
  void put(Item item) {
    const std::scoped_lock lock(mutex_);
    item_ = std::move(item);
    filled_.notify_one();
  }

  /// Waits as long as it takes. Nothing if told to stop first.
  std::optional<Item> take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, stop, [&] { return item_.has_value(); });
    return std::exchange(item_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::optional<Item> item_;
};

}  // namespace glidepath
