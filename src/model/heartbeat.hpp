#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/enum.hpp"
#include "model/writer.hpp"

/// What two instances tell each other through a Factory's collector. Its other customers can read all of it.
namespace glidepath {

/// What an instance cannot see or do. Less is better, and the first field weighs most.
struct Blindness {
  Count groups = 0;  // Blind, or with no request that can be made.
  Count factories = 0;
  Count schedds = 0;

  auto operator<=>(const Blindness&) const = default;
};

/// What lets the other instance copy our stage, and tell whether we have copied its own.
struct StageShare {
  std::string index{};   // Names the list of all files that we serve.
  std::string copied{};  // The latest index of the other instance whose files we all have.
  std::string listen{};  // Of the built-in server.
  bool is_served = true;

  bool operator==(const StageShare&) const = default;
};

struct Heartbeat {
  NESTED_NAMED_ENUM(Role, follower, candidate, leader, stopped)

  // For the election.
  Writer writer;
  Count beat = 0;
  Role role = Role::follower;  // At this Factory.
  Count preference = 0;        // The lower one wins.
  Seconds takeover_after{};
  Count leads = 0;                       // At so many Factories.
  std::optional<Blindness> blindness{};  // Nothing before the first cycle, or while cycles stall.

  // For telling whether it could take over.
  std::map<std::string, std::string> configuration{};  // A digest of each top-level key.
  std::string credential_ids{};                        // A digest of those at this Factory. Empty if unknown.
  std::string stage_signature{};                       // A digest of what its requests say of the stage.
  StageShare stage{};
  bool lacks_balance = false;  // It does not know what some budget has left.

  // For carrying on.
  Count orders_to_remove = 0;  // Its drains and ignored sources, which stay with it.
  std::string notes{};         // What else it knows and passes on.
};

/// An ad under a heartbeat's name that another identity has written.
struct Forgery {
  std::string identity;
  UnixTime heard_at = 0;

  bool operator==(const Forgery&) const = default;
};

/// What a collector held just after it had stored our heartbeat.
struct OtherHeartbeats {
  std::vector<Heartbeat> genuine{};
  std::map<Writer, Forgery> forged{};  // In place of those that were expected.
};

/// For how long a leader may write at one Factory.
struct Tenure {
  Instant since;  // When this term began. Each proven beat renews it,
  Now from;       // from the beginning of that beat.
  Duration length;

  /// The monotonic clock stands still while a host is suspended, so the wall clock has a say too.
  [[nodiscard]] bool holds_at(Now now) const {
    return now.instant < ends() && Seconds{now.unix_time - from.unix_time - 1} < length;
  }

  [[nodiscard]] Instant ends() const { return from.instant + length; }

  bool operator==(const Tenure& other) const { return since == other.since && ends() == other.ends(); }
};

/// The same for as long as a leadership is unbroken.
inline std::optional<Instant> term_of(const std::optional<Tenure>& tenure) {
  return tenure.transform([](const Tenure& each) { return each.since; });
}

}  // namespace glidepath
