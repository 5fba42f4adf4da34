#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "credentials/pilot_token.hpp"
#include "snapshot/offers.hpp"
#include "util/secret.hpp"

namespace glidepath::credentials {

/// The name under which a Factory tracks a credential's pilots: a hash of its path as configured.
std::string id_of(std::string_view path);

/// One credential, as a request for one entry presents it.
struct Ticket {
  std::string id;
  std::string security_class;
  std::map<std::string, Secret> parameters;  // For glideclient.
  std::map<std::string, Secret> files;       // For glideclientglobal, by id.
};

/// The credentials for one publish. Each file is read once, so a rotated one is used from the next.
class Wallet {
 public:
  Wallet(const config::Config& config, UnixTime now) : config_(config), now_(now) {}

  /// Those of the group's usable credentials that fit the entry, or why there is none.
  Result<std::vector<Ticket>> tickets_for(const config::Group& group, const Entry& entry);

  /// Nothing where no token is called for.
  Result<std::optional<Secret>> pilot_token_for(const Entry& entry);

  /// What is wrong with any credential of any group.
  std::vector<std::string> problems();

 private:
  const Result<Secret>& scitoken(const Path& file);
  const Result<PilotTokenMint>& mint();

  const config::Config& config_;
  UnixTime now_;
  std::map<Path, Result<Secret>> scitokens_;
  std::optional<Result<PilotTokenMint>> mint_;
};

}  // namespace glidepath::credentials
