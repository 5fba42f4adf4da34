#pragma once

#include <optional>
#include <string>
#include <vector>

#include "safety/takeover.hpp"

namespace glidepath::cycle {
struct Status;
}

/// How the two instances of `ha` stand. Each member is a field of the status; see
/// docs/reference/monitoring.md.
namespace glidepath::report {

NAMED_ENUM(Leader, self, peer, nobody, unknown)

/// What one Factory's collector shows of the other instance. Of several, the first here tells most.
NAMED_ENUM(PeerRole, leader, follower, stopped, silent, absent, unknown)

struct LeadAtFactory {
  std::string factory;
  Leader leader;
  PeerRole peer_role;
  std::optional<Count> peer_beat;
  std::optional<Count> wait_seconds{};  // While nobody leads: until this instance may claim the lead.
};

struct Takeover {
  std::string by;
  bool possible;
  std::string summary;
  std::vector<safety::Obstacle> obstacles;
};

/// Drains and ignored sources permit removal, so they stay with the instance that was given them.
struct UnsharedOrders {
  NESTED_NAMED_ENUM(Holder, self, leader, former_leader)

  Holder holder;
  Count count;
  std::string detail;
};

struct HaReport {
  std::string instance, peer;
  PeerRole peer_role;
  Count takeover_after_seconds;
  std::string summary{};  // Who leads.
  Takeover takeover;
  std::vector<LeadAtFactory> factories;
  std::vector<UnsharedOrders> unshared_orders{};

  [[nodiscard]] Count led_by(Leader leader) const;

  /// Such as "fe1 leads at Factory F".
  [[nodiscard]] std::string who_leads_at(const LeadAtFactory& at) const;
};

/// Nothing without `ha`, or for a dry run.
std::optional<HaReport> ha_report(const cycle::Status& status);

}  // namespace glidepath::report
