#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "report/monitor/monitor.hpp"

namespace glidepath::daemon {

/// What a `Type=notify-reload` unit expects of us. Outside one it does nothing. Thread-safe.
class Systemd {
 public:
  /// From here on it shows the gate in `systemctl status`, and feeds the watchdog for as long as /healthz
  /// would answer well. `monitor` must outlive this.
  void ready(monitor::Monitor& monitor);

  /// `systemctl reload` waits for both, so a reload that fails needs its `reloaded` too.
  void reloading();
  void reloaded(bool succeeded);

  void stopping();

 private:
  void watch(const monitor::StatusCache& cache, const std::stop_token& stop);
  void send(const std::string& message) const;
  [[nodiscard]] std::string status() const;

  std::mutex mutex_;
  std::string condition_ = "Starting";
  bool reload_failed_ = false;
  bool stopping_ = false;
  std::jthread watcher_;
};

}  // namespace glidepath::daemon
