#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/load.hpp"
#include "credentials/wallet.hpp"
#include "safety/gate.hpp"
#include "stage/stage.hpp"
#include "wire/ad_text.hpp"
#include "wire/lease.hpp"

namespace glidepath::wire {

using ManifestPtr = std::shared_ptr<const stage::Manifest>;

/// All that one cycle decided. The lists follow config->groups.
struct Decisions {
  config::ConfigPtr config;
  ManifestPtr manifest;
  std::vector<demand::GroupPlanPtr> plans;
  safety::Rulings rulings;
};
using DecisionsPtr = std::shared_ptr<const Decisions>;

/// The Factory collector that a set of requests is for.
struct Destination {
  const config::Factory& factory;
  const Offers& offers;
  std::optional<RemoteClock> clock;
  bool revoked = false;  // The gate has closed since it gave its permits.
};

/// Why a group sends no request to an entry, by the names of the two.
using Omissions = std::map<std::pair<std::string, std::string>, std::string>;

struct Requests {
  std::vector<Advert> ads;  // The glideclientglobal ones first, since the others refer to them.
  Omissions omissions;
};

/// Makes the glideclient and glideclientglobal ads for one Factory collector.
Requests encode_requests(const Decisions& decisions, const Destination& to, credentials::Wallet& wallet,
                         Instant now);

}  // namespace glidepath::wire
