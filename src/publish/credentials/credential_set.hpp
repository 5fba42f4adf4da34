#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/secret.hpp"
#include "config/config.hpp"
#include "model/factory.hpp"
#include "model/publish_result.hpp"
#include "publish/credentials/expiry.hpp"
#include "publish/credentials/format_3_11.hpp"
#include "publish/credentials/loaded_credential.hpp"
#include "publish/credentials/pilot_token.hpp"
#include "publish/credentials/request_format.hpp"

namespace glidepath::credentials {

/// One credential, as a request for one entry presents it.
struct RequestCredential {
  const config::Credential* credential;
  std::optional<Secret> token;
  std::string id;      // Under which the Factory tracks its pilots.
  std::string prefix;  // Of the request's name.
  std::string security_class;
  std::map<std::string, Secret> parameters{};  // For glideclient.
  std::map<std::string, Secret> files{};       // For glideclientglobal, by id.
  bool takes_share = true;                     // Otherwise it asks for no pilots.
};
using RequestCredentials = std::vector<RequestCredential>;

/// The credentials for one publish. Each is read once, so a rotated file is used from the next.
class CredentialSet {
 public:
  /// `config` and `minted` must outlive it.
  CredentialSet(const config::Config& config, UnixTime now, CommandResults commands, TokenCache& minted);

  /// One for each request that the group makes of the entry, or why there is none.
  Result<RequestCredentials> credentials_for(const config::Group& group, const Entry& entry);

  /// The same, ready to send: in the entry's request format, with the pilot's token and the payloads.
  Result<RequestCredentials> requests_for(const config::Group& group, const Entry& entry);

  /// Why any credential of any group cannot be used.
  std::vector<std::string> problems();

  /// Those problems, what will soon become one, and what is amiss with the requests made so far.
  std::vector<std::string> warnings();

  /// How long each credential lasts, our own IDTOKENS included.
  Expiries expiries();

 private:
  /// The usable credentials that fit the entry.
  Result<RequestCredentials> candidates_for(const config::Group& group, const Entry& entry);
  void place_tokens_at_proxy_entry(RequestCredentials& candidates, const config::Group& group,
                                   const Entry& entry);

  /// Nothing if no signing key is configured.
  Result<std::optional<Secret>> pilot_token_for(const Entry& entry);
  std::vector<CredentialContent> payloads_for(const config::Group& group, const Entry& entry);
  void remark_on_old_format(const RequestCredentials& requests, const config::Group& group,
                            const Entry& entry, FormatObstacle obstacle);

  const Result<LoadedCredential>& loaded(const config::Credential& credential);
  [[nodiscard]] Result<LoadedCredential> obtain(const config::Credential& credential) const;
  [[nodiscard]] CommandResult result_of(const config::Credential& credential) const;
  const Result<PilotTokenMint>& pilot_mint(const Path& key);

  const config::Config& config_;
  UnixTime now_;
  CommandResults commands_;
  TokenCache& minted_;
  std::map<const config::Credential*, Result<LoadedCredential>> loaded_;
  std::map<Path, Result<PilotTokenMint>> pilot_mints_;  // By key.
  std::map<std::string, Result<Secret>> pilot_tokens_;  // By site.
  std::set<std::string> remarks_;  // None names an entry, or hundreds would say the same.
};

}  // namespace glidepath::credentials
