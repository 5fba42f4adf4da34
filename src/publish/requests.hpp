#pragma once

#include <optional>
#include <vector>

#include "config/load.hpp"
#include "model/decision.hpp"
#include "model/publish_result.hpp"
#include "publish/credentials/credential_set.hpp"
#include "publish/lease.hpp"
#include "publish/sent_ads.hpp"
#include "publish/stage/stage.hpp"

namespace glidepath::publish {

/// The Factory collector that a set of requests is for.
struct Destination {
  const config::Factory& factory;
  const FactoryAds& factory_ads;
  const SentAds& sent;  // What it holds already need not be encrypted again.
  std::optional<RemoteClock> clock;
  bool revoked = false;       // The gate has closed since it gave its permits.
  bool is_rehearsal = false;  // Of a follower, which makes the requests that it does not send.
};

struct Requests {
  std::vector<AdText> ads;  // The glideclientglobal ones first, since the others refer to them.
  SkippedEntries skipped;
  KnownIds ids;
  Warnings warnings;
  std::set<std::string> current_ids{};  // Only with `ha`. Each with its group and its security class.
};

/// Makes the glideclient and glideclientglobal ads for one Factory collector.
Requests encode_requests(const Decisions& decisions, const Destination& to,
                         credentials::CredentialSet& credential_set, Instant now);

}  // namespace glidepath::publish
