#pragma once

#include <functional>
#include <map>
#include <optional>
#include <thread>

#include "cycle/cycle.hpp"
#include "model/heartbeat.hpp"
#include "publish/stage/mirror.hpp"
#include "report/monitor/status_cache.hpp"

namespace glidepath::daemon {

/// With `ha`, keeps our stage and the other instance's alike, from a thread that nothing else waits for.
class StageCopier {
 public:
  /// All are called from that thread.
  struct Links {
    std::function<cycle::Setup()> setup;
    std::function<bool()> server_is_down;
    std::function<void(StageShare)> share;
  };

  StageCopier(const monitor::StatusCache& status, Links links);

  void request_stop() { thread_.request_stop(); }

 private:
  struct Spell {
    Instant since;
    bool is_logged = false;
  };

  void run(const std::stop_token& stop);
  void take_turn(const cycle::Setup& setup, stage::Mirror& mirror, const std::stop_token& stop);
  [[nodiscard]] std::optional<StageShare> share_of_live_peer() const;
  void log_lasting(const stage::Mirror::Troubles& troubles, Instant began, Duration patience);

  const monitor::StatusCache& status_;
  Links links_;
  StageShare share_{.index = "unknown", .is_served = false};
  std::map<std::string, Spell> spells_;  // By the trouble's subject.
  std::jthread thread_;
};

}  // namespace glidepath::daemon
