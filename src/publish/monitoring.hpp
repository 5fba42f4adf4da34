#pragma once

#include <string>
#include <vector>

#include "model/decision.hpp"
#include "model/snapshot.hpp"
#include "publish/advertise.hpp"

/// The glideresource and glidefrontendmonitor ads, which dashboards read from the pool collector.
namespace glidepath::publish {

OurAds our_monitoring_ads(const std::string& frontend, std::string collector);

/// A figure that is unknown is left out, so that no chart shows an outage as an empty pool.
std::vector<AdText> encode_monitoring_ads(const Decisions& decisions, const Snapshot& snapshot,
                                          Duration cycle_time, const SentAds& sent);

}  // namespace glidepath::publish
