#pragma once

#include <optional>
#include <string>
#include <vector>

#include "condor/session.hpp"
#include "config/config.hpp"
#include "wire/ad_text.hpp"
#include "wire/lease.hpp"

/// Changes to our ads at a Factory collector. A collector acknowledges nothing, and drops ads while
/// condor_advertise reports success, so each change succeeds only once it has been read back.
namespace glidepath::wire {

/// Which ads at one collector are ours.
struct Account {
  Account(const config::Config& config, const config::Factory& factory);

  std::string collector;
  std::string identity;
  Path token_dir;
  std::string ours;  // A constraint.
};

/// Makes `ads` the only ones of ours there; with none, withdraws all. Returns the collector's clock.
Task<Answer<std::optional<RemoteClock>>> publish(condor::Session session, Account account,
                                                 std::vector<Advert> ads);

/// Rule R2: rewrites each request that carries a removal to say NO. It works from what the collector
/// holds, so it needs no memory of what was sent and serves after a crash too.
Task<Answer<>> revoke_removals(condor::Session session, Account account);

/// Checks that the collector would take our ads under the identity that we claim in them.
Task<Answer<>> check_identity(condor::Session session, Account account);

}  // namespace glidepath::wire
