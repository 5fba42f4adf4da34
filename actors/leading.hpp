#pragma once

#include <map>
#include <string>

#include "actors/writes.hpp"

namespace glidepath::actors {

/// With `ha`: keeps the heartbeats going, and has the publishers follow the elections. The supervisor begins
/// each beat, so one that is stuck loses the lead.
class Leading {
 public:
  Leading(Supervision& supervision, Writes& writes) : supervision_(supervision), writes_(writes) {}

  /// Returns true if we have begun to lead at some Factory.
  bool follow_elections();

  void beat_where_due();

  /// For a stop: revokes, says that we have stopped, and withdraws the requests if nobody else may carry on.
  void leave();

 private:
  struct Lane {
    Heartbeat::Role written = Heartbeat::Role::follower;
    Instant due;
    bool is_beating = false;
    bool is_stepping_down = false;
    bool has_second_writer = false;  // When the stop began.
  };

  bool follow_election(const std::string& collector);
  void beat(const std::string& collector, Heartbeat own, Duration timeout, std::function<void()> then);
  void withdraw_unless_succeeded(const std::string& collector);
  [[nodiscard]] const safety::Election& election_at(const std::string& collector) const;
  [[nodiscard]] bool may_have_successor(const std::string& collector) const;

  Supervision& supervision_;
  Writes& writes_;
  std::map<std::string, Lane> lanes_;  // By collector.
};

}  // namespace glidepath::actors
