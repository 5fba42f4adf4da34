#pragma once

#include <string>

#include "condor/session.hpp"
#include "wire/requests.hpp"

/// The glideresource and glidefrontendmonitor ads, which dashboards read from the pool collector.
namespace glidepath::wire {

struct Announcement {
  std::string publication;  // A mark that each of the ads bears.
  std::string ads;          // As condor_advertise reads them.
};

/// A figure that is unknown is left out, so that no chart shows an outage as an empty pool.
Announcement monitoring_ads(const Decisions& decisions, const demand::Sight& sight, Duration cycle_time);

/// Makes these the only monitoring ads of this frontend at one collector, and reads them back.
Task<Answer<>> publish_monitoring(condor::Session session, std::string collector, std::string frontend,
                                  Announcement announcement);

}  // namespace glidepath::wire
