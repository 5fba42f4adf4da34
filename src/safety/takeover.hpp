#pragma once

#include <string>
#include <vector>

#include "model/heartbeat.hpp"

namespace glidepath::safety {

/// Why an instance could not take over now, or not without harm.
struct Obstacle {
  NESTED_NAMED_ENUM(Kind, no_heartbeat, namesake, blind, configuration, credential_ids, stage, budget,
                    not_accepted)

  Kind kind;
  std::string detail;
  std::string remedy;

  bool operator==(const Obstacle&) const = default;
};

Obstacle no_heartbeat(const std::string& instance, const std::string& collector);
Obstacle namesake(const std::string& instance);

/// Compares two live heartbeats at one Factory's collector.
std::vector<Obstacle> obstacles_to_takeover(const Heartbeat& leader, const Heartbeat& heir,
                                            const std::string& collector);

}  // namespace glidepath::safety
