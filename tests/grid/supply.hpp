#pragma once

#include <algorithm>
#include <deque>

#include "grid/tally.hpp"
#include "grid/world.hpp"

namespace glidepath::testing::grid {

struct Request {
  Count idle = 0;
  Count max = 0;
  std::optional<Count> removal_margin{};  // Present if queued pilots may be removed.
};

/// One entry: the Factory's work for it, and the batch queue of its site.
class Supply {
 public:
  Supply(const Site& site, Chance& chance, Tally& tally)
      : site_(site), tally_(tally), moods_(chance.fork()), delays_(chance.fork()) {}

  /// One cycle of the Factory.
  void serve(const Request& request, Count now) {
    const auto queued = std::ssize(ready_at_);
    // Counted before it acts and only now and then, so a frontend always sees the past.
    if (now >= next_count_) {
      counts_ = {.idle = queued, .running = running_};
      next_count_ = now + moods_.between(1, 5);
    }
    const auto wanted =
        std::min({std::min(request.idle, site_.entry.max_idle) - queued,
                  std::min(request.max, site_.entry.max_pilots) - queued - running_, site_.submit_rate});
    for (Count added = 0; added < wanted; ++added, ++tally_.submitted)
      ready_at_.push_back(now + 1 + delays_.around(site_.queue_delay, 0.5) * 100 / generosity_);
    // The oldest go, as that is the case in which removal costs most.
    if (request.removal_margin) {
      const auto surplus = std::clamp<Count>(queued - request.idle - *request.removal_margin, 0, 5);
      ready_at_.erase(ready_at_.begin(), ready_at_.begin() + surplus);
    }
  }

  /// One minute of the site. Returns how many pilots it starts.
  Count start_pilots(Count now) {
    if (now == 0 || moods_.happens(1.0 / (4 * hour))) generosity_ = moods_.between(60, 140);
    const auto cpus = site_.entry.advertised.cpus;
    const auto room = site_.cores * generosity_ / 100 / cpus;
    const bool down = now >= site_.down_from && now < site_.down_until;
    // Cores come free only as other users' jobs end.
    freed_ = std::min(freed_, cpus * minutes_to_fill) + site_.cores;
    Count started = 0;
    while (!down && running_ < room && freed_ >= cpus * minutes_to_fill) {
      const auto next = std::ranges::find_if(ready_at_, [&](Count at) { return at <= now; });
      if (next == ready_at_.end()) break;
      ready_at_.erase(next);
      freed_ -= cpus * minutes_to_fill;
      ++running_;
      ++started;
    }
    tally_.lent += running_ * cpus;
    return started;
  }

  void end_pilot() { --running_; }
  [[nodiscard]] GridCounts advertised() const { return counts_; }

 private:
  static constexpr Count minutes_to_fill = 30;

  const Site& site_;
  Tally& tally_;
  Chance moods_;  // Drawn alike under every policy.
  Chance delays_;
  Count generosity_ = 100;  // In percent. A site that lends less also queues for longer.
  Count freed_ = 0;         // Cores, times `minutes_to_fill`.
  std::deque<Count> ready_at_;
  Count running_ = 0;
  GridCounts counts_;
  Count next_count_ = 0;
};

}  // namespace glidepath::testing::grid
