#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "safety/election.hpp"

namespace glidepath::cycle {

/// What the heartbeats prove of where the other instance may be asking for pilots.
struct PeerView {
  struct AtFactory {
    bool is_ours = false;       // We make the requests there.
    bool is_watched = false;    // The other instance can ask nothing there without our knowing.
    bool is_contested = false;  // It may be asking there.
    Duration silence{};         // For how long we have watched there, and heard nothing of it anywhere.
  };

  std::map<std::string, AtFactory> factories{};  // By collector.
  bool peer_runs = false;
};

/// Keeps of each election what a `PeerView` needs. Unlike an election, it overlooks a single failed beat.
class PeerWatch {
 public:
  /// Call it after each proven beat. Returns false if we may have missed heartbeats since the last.
  bool on_beat(const std::string& collector, const safety::Election& election, const config::Ha& ha,
               Instant now);

  /// `followed` is as in CycleInput.
  [[nodiscard]] PeerView view(const config::Config& config, const std::set<std::string>& followed,
                              Instant now) const;

 private:
  struct Watched {
    Instant since;
    Instant latest;
    std::optional<Instant> led_since{};
    bool peer_claims = false;           // As a leader or a candidate.
    bool peer_leads = false;            // As a live leader.
    std::optional<Count> peer_total{};  // At how many Factories it says that it leads, if it lives.
  };

  [[nodiscard]] const Watched* watched(const std::string& collector, const config::Ha& ha, Instant now) const;

  std::map<std::string, Watched> collectors_;
  Instant peer_heard_at_;
};

}  // namespace glidepath::cycle
