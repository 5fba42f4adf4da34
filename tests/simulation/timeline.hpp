#pragma once

#include <functional>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "base/time.hpp"

namespace glidepath::simulation {

using std::chrono::milliseconds;

/// Simulated time, and the one source of chance in a run.
class Timeline {
 public:
  static constexpr UnixTime epoch = 1'800'000'000;

  explicit Timeline(std::uint64_t seed) : random_(seed) {}

  [[nodiscard]] Duration now() const { return now_; }
  [[nodiscard]] UnixTime unix_time() const { return epoch + now_ / Seconds{1}; }

  void after(Duration delay, std::function<void()> event) { events_.emplace(now_ + delay, std::move(event)); }
  [[nodiscard]] Duration next_event() const {
    return events_.empty() ? Duration::max() : events_.begin()->first;
  }

  /// Moves to `time`, which must not pass an event, and runs one event if it is due.
  void step_to(Duration time) {
    now_ = time;
    if (next_event() <= now_) events_.extract(events_.begin()).mapped()();
  }

  /// From `least` to `most`, the same with every standard library.
  int draw(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }
  bool one_in(int chances) { return draw(1, chances) == 1; }

  template <class Items>
  auto& any_of(Items& items) {
    return items[static_cast<std::size_t>(draw(0, static_cast<int>(items.size()) - 1))];
  }

 private:
  Duration now_{};
  std::multimap<Duration, std::function<void()>> events_;
  std::mt19937_64 random_;
};

/// Events that can be held up, as those of a process that is frozen.
class PausableEvents {
 public:
  explicit PausableEvents(Timeline& timeline) : timeline_(timeline) {}

  void after(Duration delay, std::function<void()> event) {
    timeline_.after(delay, [this, event = std::move(event)] { paused_ ? held_.push_back(event) : event(); });
  }

  void pause() { paused_ = true; }
  void drop_held() { held_.clear(); }
  void resume() {
    paused_ = false;
    for (auto& event : std::exchange(held_, {})) after(milliseconds{timeline_.draw(0, 1)}, std::move(event));
  }

 private:
  Timeline& timeline_;
  bool paused_ = false;
  std::vector<std::function<void()>> held_;
};

}  // namespace glidepath::simulation
