#pragma once

#include <condition_variable>
#include <deque>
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

/// Where one thread leaves items for another, without ever waiting for it.
template <class Item>
class Mailslot {
 public:
  explicit Mailslot(std::size_t capacity = 1) : capacity_(capacity) {}

  /// If the slot is full, the oldest item is lost.
  void put(Item item) {
    const std::scoped_lock lock(mutex_);
    if (items_.size() == capacity_) items_.pop_front();
    items_.push_back(std::move(item));
    filled_.notify_one();
  }

  /// Waits as long as it takes. Nothing if it is told to stop and the slot is empty.
  std::optional<Item> take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait(lock, stop, [&] { return !items_.empty(); })) return std::nullopt;
    auto item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::deque<Item> items_;
};

}  // namespace glidepath
