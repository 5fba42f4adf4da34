#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/reason.hpp"
#include "safety/election.hpp"
#include "safety/takeover.hpp"

namespace glidepath::cycle {

/// How the two instances stand, as this one sees it.
struct HaStatus {
  struct AtFactory {
    Heartbeat own;
    bool leads = false;
    bool is_watching = false;             // Our latest beat there was proven, so `peer` is current.
    std::optional<safety::Rival> peer{};  // Its latest run.
    Instant vacant_at{};

    /// Null unless the other instance is seen to run.
    [[nodiscard]] const Heartbeat* live_peer() const {
      return is_watching && peer && peer->runs() ? &peer->heartbeat : nullptr;
    }
  };

  std::map<std::string, AtFactory> factories;  // By collector.
  bool leads = false;                          // At any of them.

  /// The one that does not lead, or else the other instance, and what keeps it from taking over.
  std::string heir{};
  std::vector<safety::Obstacle> obstacles{};

  /// The latest heartbeat in which the other instance led. It outlasts a takeover.
  std::optional<Heartbeat> last_leading_peer{};
};

/// Holds the election at each Factory's collector, and decides when to give the lead away.
class Leadership {
 public:
  /// What our heartbeat at a collector says, but for the election's fields.
  using Describe = std::function<Heartbeat(const std::string& collector)>;

  explicit Leadership(config::ConfigPtr config) { reconfigure(std::move(config)); }

  void reconfigure(config::ConfigPtr config);

  /// `on_beat` or `on_failed_beat` must follow.
  [[nodiscard]] Heartbeat next_beat(const std::string& collector, Heartbeat described);
  void on_beat(const std::string& collector, const Heartbeat& sent, Now began, OtherHeartbeats others,
               Now now);
  void on_failed_beat(const std::string& collector, Instant now) {
    seats_.at(collector).election.on_failed_beat(ha(), now);
  }

  /// Must come before each use of the lead. Returns true if a tenure has run out.
  bool expire(Now now);

  void resign();
  void stepped_down(const std::string& collector);

  /// Resigns if the other instance could take over. Returns what to tell the operator.
  Result<std::string> hand_over(const Describe& describe);

  [[nodiscard]] const safety::Election& at(const std::string& collector) const {
    return seats_.at(collector).election;
  }
  [[nodiscard]] Count leads() const;

  /// Rule R14: what this collector shows against our being the sole leader.
  [[nodiscard]] std::vector<Reason> doubts_at(const std::string& collector) const;

  [[nodiscard]] HaStatus status(const Describe& describe) const;

 private:
  struct Seat {
    safety::Election election;
    std::optional<Instant> outdone_since;
  };

  [[nodiscard]] const config::Ha& ha() const { return config_->ha.value(); }
  [[nodiscard]] Heartbeat own(const std::string& collector, Heartbeat described) const;
  [[nodiscard]] const Heartbeat* live_peer(const std::string& collector) const;
  void yield_if_outdone(const std::string& collector, const Heartbeat& sent, Instant now);

  config::ConfigPtr config_;
  std::map<std::string, Seat> seats_;  // By collector.
  Count beats_ = 0;
  std::optional<Heartbeat> last_leading_peer_;
};

}  // namespace glidepath::cycle
