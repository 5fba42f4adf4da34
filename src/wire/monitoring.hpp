#pragma once

#include <vector>

#include "condor/session.hpp"
#include "wire/requests.hpp"

/// The glideresource and glidefrontendmonitor ads, which dashboards read from the pool collector.
namespace glidepath::wire {

/// A figure that is unknown is left out, so that no chart shows an outage as an empty pool.
std::vector<Ad> monitoring_ads(const Decisions& decisions, const demand::Sight& sight, Duration cycle_time);

/// Makes `ads` the only monitoring ads of this frontend at one collector, and reads them back.
Task<Answer<>> publish_monitoring(condor::Session session, std::string collector, std::string frontend,
                                  std::vector<Ad> ads);

}  // namespace glidepath::wire
