#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "credentials/command_results.hpp"
#include "credentials/expiry.hpp"
#include "credentials/material.hpp"
#include "credentials/pilot_token.hpp"
#include "snapshot/offers.hpp"
#include "util/secret.hpp"

namespace glidepath::credentials {

/// One credential, as a request for one entry presents it.
struct Ticket {
  std::string id;      // Under which the Factory tracks its pilots.
  std::string prefix;  // Of the request's name.
  std::string security_class;
  std::map<std::string, Secret> parameters;  // For glideclient.
  std::map<std::string, Secret> files;       // For glideclientglobal, by id.
  bool takes_share = true;                   // Otherwise it asks for no pilots.
};

/// The credentials for one publish. Each is read once, so a rotated file is used from the next.
class Wallet {
 public:
  /// `config` and `minted` must outlive it.
  Wallet(const config::Config& config, UnixTime now, CommandResults commands, TokenCache& minted);

  /// One for each request that the group makes of the entry, or why there is none.
  Result<std::vector<Ticket>> tickets_for(const config::Group& group, const Entry& entry);

  /// Nothing where no token is called for.
  Result<std::optional<Secret>> pilot_token_for(const Entry& entry);

  /// Why any credential of any group cannot be used.
  std::vector<std::string> problems();

  /// Those problems, what will soon become one, and what is amiss with the tickets given out so far.
  std::vector<std::string> warnings();

  /// How long each credential lasts, our own IDTOKENS included.
  Expiries expiries();

 private:
  /// A usable credential that fits the entry.
  struct Candidate {
    const config::Credential* credential;
    Ticket ticket;
    std::optional<Secret> token;
  };

  Result<std::vector<Candidate>> candidates_for(const config::Group& group, const Entry& entry);
  void present_token(std::vector<Candidate>& candidates, const Entry& entry);
  void place_tokens_at_proxy_entry(std::vector<Candidate>& candidates, const config::Group& group,
                                   const Entry& entry);

  const Result<Material>& material(const config::Credential& credential);
  [[nodiscard]] Result<Material> obtain(const config::Credential& credential) const;
  [[nodiscard]] CommandResult result_of(const config::Credential& credential) const;
  const Result<PilotTokenMint>& pilot_mint();

  const config::Config& config_;
  UnixTime now_;
  CommandResults commands_;
  TokenCache& minted_;
  std::map<const config::Credential*, Result<Material>> materials_;
  std::optional<Result<PilotTokenMint>> pilot_mint_;
  std::map<std::string, Result<Secret>> pilot_tokens_;  // By site.
  std::set<std::string> remarks_;  // None names an entry, or hundreds would say the same.
};

}  // namespace glidepath::credentials
