#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <type_traits>

#include "report/monitor/endpoints.hpp"

namespace glidepath::monitor {

/// The server at monitor.listen, and the thread that keeps the cached status up to date.
class Monitor {
 public:
  /// Asks the supervisor how things stand. The reply may come from any thread, late, or never.
  using Ask = std::function<void(std::function<void(cycle::Status)> reply)>;
  using Address = std::optional<http::Listen>;

  Monitor(report::Observer& observer, FindJob find_job, Duration poll_interval = Seconds{1},
          Duration patience = Seconds{60})
      : observer_(observer),
        poll_interval_(poll_interval),
        cache_(patience),
        endpoints_(cache_, observer, std::move(find_job)) {}

  /// Moves to `address`, or stops listening if there is none, and then does the `rest` of a start or
  /// reload. If either fails, it goes back to where it was.
  template <class Rest>
  std::invoke_result_t<Rest> listen_if(const Address& address, Rest rest) {
    const auto before = address_;
    auto outcome = move_to(address).and_then(rest);
    if (!outcome) return_to(before);
    return outcome;
  }

  /// Begins to ask. What `ask` refers to must outlive the monitor.
  void watch(Ask ask);

  /// For a reader other than the server. From now on the cache is kept up to date even if nobody listens.
  const StatusCache& subscribe() {
    subscribed_ = true;
    return cache_;
  }

 private:
  Result<> move_to(const Address& address);
  void return_to(const Address& address);
  void poll(const Ask& ask, const std::stop_token& stop);

  report::Observer& observer_;
  Duration poll_interval_;
  StatusCache cache_;
  Endpoints endpoints_;
  Address address_;
  std::atomic<bool> listening_ = false;
  std::atomic<bool> subscribed_ = false;
  std::unique_ptr<http::Server> server_;
  std::jthread poller_;
};

}  // namespace glidepath::monitor
