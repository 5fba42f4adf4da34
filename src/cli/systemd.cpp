#include "cli/systemd.hpp"

#include <systemd/sd-daemon.h>

#include "util/text.hpp"
#include "util/waiting.hpp"

namespace glidepath::cli {
namespace {

using std::chrono::microseconds;

Duration time_between_looks() {
  constexpr Duration longest = Seconds{2};
  std::uint64_t watchdog = 0;
  if (::sd_watchdog_enabled(0, &watchdog) <= 0) return longest;
  return std::min<Duration>(longest, microseconds{watchdog} / 4);
}

/// Tells a supervisor that works from one that only answers.
class Progress {
 public:
  bool continues(const service::Report& report) {
    // A reload abandons the cycle under way.
    if (report.cycle != cycle_ || report.config != config_) moved_ = report.now.instant;
    cycle_ = report.cycle;
    config_ = report.config;
    // The next tick, the one that stops waiting for sources, and a plan's deadline; then as much again.
    return report.now.instant - moved_ < 2 * (2 * config_->interval + config_->safety.lease);
  }

 private:
  Count cycle_ = 0;
  config::ConfigPtr config_;
  Instant moved_;
};

std::string describe(const service::Report& report) {
  const auto cycle = fmt::format("cycle {}{}", report.cycle, report.asleep ? ", standby asleep" : "");
  if (report.gate_reasons.empty()) return fmt::format("Gate open; {}", cycle);
  // A source that fails is the cause of others that have not been heard.
  const auto& reasons = report.gate_reasons;
  const auto cause =
      std::ranges::find_if(reasons, [](const auto& each) { return each.name != "no_answer_yet"; });
  const auto& reason = cause == reasons.end() ? reasons.front() : *cause;
  const auto others = reasons.size() > 1 ? fmt::format(" and {} more", reasons.size() - 1) : "";
  return printable(
      fmt::format("Gate closed: {} {} ({}){}; {}", reason.rule, reason.name, reason.source, others, cycle));
}

}  // namespace

void Systemd::ready(actors::Runtime& runtime) {
  if (::secure_getenv("NOTIFY_SOCKET") == nullptr) return;
  const std::scoped_lock lock(mutex_);
  send("READY=1\n" + status());
  watcher_ = std::jthread([this, &runtime](const std::stop_token& stop) { watch(runtime, stop); });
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

void Systemd::watch(actors::Runtime& runtime, const std::stop_token& stop) {
  const auto period = time_between_looks();
  const auto letterbox = std::make_shared<Letterbox<service::Report>>();
  Progress progress;
  for (; !stop.stop_requested(); pause(period, stop)) {
    runtime.status([letterbox](service::Report report) { letterbox->put(std::move(report)); });
    // With no deadline, since silence is what the watchdog is there to notice.
    const auto report = letterbox->take(stop);
    if (!report) return;
    const bool working = progress.continues(*report);
    const std::scoped_lock lock(mutex_);
    condition_ = working ? describe(*report) : fmt::format("Stalled after cycle {}", report->cycle);
    send(working ? "WATCHDOG=1\n" + status() : status());
  }
}

void Systemd::send(const std::string& message) const {
  if (!stopping_) ::sd_notify(0, message.c_str());
}

std::string Systemd::status() const {
  return fmt::format("STATUS={}{}", reload_failed_ ? "RELOAD FAILED, the old configuration runs. " : "",
                     condition_);
}

}  // namespace glidepath::cli
