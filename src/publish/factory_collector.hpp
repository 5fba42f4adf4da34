#pragma once

#include "config/config.hpp"
#include "publish/advertise.hpp"

/// Our requests as a Factory's collector holds them.
namespace glidepath::publish {

OurAds our_requests(const config::Config& config, const config::Factory& factory);

/// Those whose removals we may revoke without leading.
OurAds requests_not_of_peer(const config::Config& config, const config::Factory& factory);

/// Rule R2: rewrites each request that carries a removal to say NO. It works from what the collector
/// holds, so it needs no memory of what was sent and serves after a crash too.
Task<SourceResult<>> revoke_removals(condor::Session session, OurAds requests);

/// Checks that the collector would take our ads under the identity that we claim in them.
Task<SourceResult<>> check_identity(condor::Session session, config::Factory factory);

}  // namespace glidepath::publish
