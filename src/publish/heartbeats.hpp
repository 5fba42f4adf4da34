#pragma once

#include <vector>

#include "condor/session.hpp"
#include "model/heartbeat.hpp"

/// Writes and reads the heartbeats at a Factory's collector.
namespace glidepath::publish {

struct Beat {
  Heartbeat own;
  std::vector<Writer> expected{};  // If the ad of one is missing, we look for a stranger's in its place.
  std::vector<Writer> dead{};      // Their ads go, or a run that starts would wait for them.
};

/// Writes our heartbeat, and returns the others from a reply that shows it.
Task<SourceResult<OtherHeartbeats>> beat(condor::Session session, config::ConfigPtr config,
                                         config::Factory factory, Beat what);

/// Those written within `ha.takeover_after`, by the collector's clock. For a command that looks only once.
Task<SourceResult<std::vector<Heartbeat>>> live_heartbeats(condor::Session session, config::ConfigPtr config,
                                                           config::Factory factory);

}  // namespace glidepath::publish
