#include "daemon/systemd.hpp"

#include <fmt/ranges.h>
#include <systemd/sd-daemon.h>

#include "base/text.hpp"
#include "base/waiting.hpp"
#include "report/build_report.hpp"

namespace glidepath::daemon {
namespace {

using std::chrono::microseconds;

Duration time_between_looks() {
  constexpr Duration longest = Seconds{2};
  std::uint64_t watchdog = 0;
  if (::sd_watchdog_enabled(0, &watchdog) <= 0) return longest;
  return std::min<Duration>(longest, microseconds{watchdog} / 4);
}

std::string describe_gate(const cycle::Status& status) {
  const auto [open, reasons, causes] = report::gate_report(status.gate_reasons);
  if (open) return "Gate open";
  const auto& first = causes.front().first;
  const auto others = reasons.size() > 1 ? fmt::format(" and {} more", reasons.size() - 1) : "";
  return fmt::format("Gate closed: {} {} ({}){}", first.rule, first.reason, first.source, others);
}

std::string describe(const cycle::Status& status) {
  std::vector<std::string> parts;
  if (const auto ha = report::ha_report(status)) parts = {ha->summary, ha->takeover.summary};
  if (!status.follows) parts.push_back(describe_gate(status));  // A follower's is always closed.
  return printable(fmt::format("{}; cycle {}", fmt::join(parts, "; "), status.cycle));
}

}  // namespace

void Systemd::ready(monitor::Monitor& monitor) {
  if (::secure_getenv("NOTIFY_SOCKET") == nullptr) return;
  const std::scoped_lock lock(mutex_);
  send("READY=1\n" + status());
  watcher_ =
      std::jthread([this, &cache = monitor.subscribe()](const std::stop_token& stop) { watch(cache, stop); });
}

void Systemd::reloading() {
  const auto now = std::chrono::duration_cast<microseconds>(Instant::clock::now().time_since_epoch());
  const std::scoped_lock lock(mutex_);
  send(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()));
}

void Systemd::reloaded(bool succeeded) {
  const std::scoped_lock lock(mutex_);
  reload_failed_ = !succeeded;
  send("READY=1\n" + status());
}

void Systemd::stopping() {
  const std::scoped_lock lock(mutex_);
  send("STOPPING=1\nSTATUS=Withdrawing our requests");
  stopping_ = true;
}

void Systemd::watch(const monitor::StatusCache& cache, const std::stop_token& stop) {
  const auto period = time_between_looks();
  for (; !stop.stop_requested(); pause(period, stop)) {
    const auto now = Now::from_system().instant;
    const auto alive = cache.liveness(now);
    const auto latest = cache.status(now);
    const std::scoped_lock lock(mutex_);
    if (latest) condition_ = describe(**latest);
    if (!alive) condition_ = "Stalled: " + alive.error();
    send(alive ? "WATCHDOG=1\n" + status() : status());
  }
}

void Systemd::send(const std::string& message) const {
  if (!stopping_) ::sd_notify(0, message.c_str());
}

std::string Systemd::status() const {
  return fmt::format("STATUS={}{}", reload_failed_ ? "RELOAD FAILED, the old configuration runs. " : "",
                     condition_);
}

}  // namespace glidepath::daemon
