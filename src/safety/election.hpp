#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "model/heartbeat.hpp"

namespace glidepath::safety {

/// Another run that writes heartbeats under our name: the other instance, or an earlier run of either.
struct Rival {
  NESTED_NAMED_ENUM(Life,
                    unknown,  // Its heartbeat has not changed since we first read it.
                    alive, dead)

  Heartbeat heartbeat;
  Life life = Life::unknown;
  Instant changed_at{};
  bool is_present = true;  // In the latest reply.
  std::optional<Forgery> forgery{};

  [[nodiscard]] bool may_run() const {
    return life != Life::dead && heartbeat.role != Heartbeat::Role::stopped;
  }
  [[nodiscard]] bool runs() const { return may_run() && life == Life::alive && is_present; }

  /// For how long it must be silent to be dead. Its own setting counts too, since its tenure follows from
  /// that.
  [[nodiscard]] Seconds patience(const config::Ha& ha) const {
    return std::max(ha.takeover_after, heartbeat.takeover_after);
  }
};

/// One instance's side of the election at one Factory's collector.
///
/// A collector has no compare-and-set, so each run writes an ad of its own and then reads all others. Of two
/// that claim at once, at least one sees the other. Silence is timed by our own clock alone.
class Election {
 public:
  using Role = Heartbeat::Role;

  /// Takes the reply to a beat that wrote `sent`.
  void on_beat(const Heartbeat& sent, Now began, OtherHeartbeats others, const config::Ha& ha, Now now);

  /// Time in which we could not read proves nobody's silence.
  void on_failed_beat(const config::Ha& ha, Instant now);

  /// Ends a tenure that has run out. The claim stays, and must be proven again.
  void expire(Now now);

  /// Ends the tenure. The heartbeat says `leader` until `stepped_down`, so that the next leader's requests
  /// come after our last write.
  void resign();
  void stepped_down();

  /// What the next heartbeat says.
  [[nodiscard]] Role role() const { return role_; }
  [[nodiscard]] bool is_resigning() const { return role_ == Role::leader && !tenure_; }
  [[nodiscard]] bool leads() const { return tenure_.has_value(); }
  [[nodiscard]] const std::optional<Tenure>& tenure() const { return tenure_; }

  /// Whether the latest beat was proven.
  [[nodiscard]] bool is_watching() const { return watched_since_.has_value(); }
  [[nodiscard]] const std::map<Writer, Rival>& rivals() const { return rivals_; }

  /// The run of this instance that is most likely its current one. Null if none has a heartbeat.
  [[nodiscard]] const Rival* latest_run_of(const std::string& instance) const;

  /// When no rival could lead any more, if those that are silent stay so. It is only for showing.
  [[nodiscard]] Instant vacant_at(const config::Ha& ha) const;

 private:
  void update_rivals(OtherHeartbeats others, Instant began, const config::Ha& ha, Instant now);
  [[nodiscard]] bool is_vacant(const config::Ha& ha, Instant began) const;
  [[nodiscard]] bool is_outclaimed(const Heartbeat& sent) const;
  [[nodiscard]] Duration head_start_of_rivals(const Heartbeat& sent, const config::Ha& ha) const;
  [[nodiscard]] bool any_rival(const auto& predicate) const;

  Role role_ = Role::follower;
  std::optional<Tenure> tenure_;

  std::map<Writer, Rival> rivals_;
  std::optional<Instant> watched_since_;
  Instant last_reply_;
  Instant peer_last_present_;
  std::optional<Instant> vacant_since_;
  bool has_seen_a_leader_ = false;
  bool has_resigned_ = false;  // And nobody has led since.
};

}  // namespace glidepath::safety
