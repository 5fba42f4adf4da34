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
#include "publish/credentials/request_credential.hpp"
#include "publish/credentials/request_format.hpp"

namespace glidepath::credentials {

/// A credential's own parameters, and those that its group gives to all.
config::CredentialParameters parameters_of(const config::Credential& credential, const config::Group& group);

/// The credentials for one publish. Each is read once, so a rotated file is used from the next.
class CredentialSet {
 public:
  /// `config` and `minted` must outlive it.
  CredentialSet(const config::Config& config, UnixTime now, CommandResults commands, TokenCache& minted);

  /// The usable credentials that fit the entry, as the 3.10 format presents them, whether or not that is
  /// safe.
  Result<RequestCredentials> candidates_for(const config::Group& group, const Entry& entry);

  /// Whether the group has a credential of this name that cannot be used just now.
  bool is_unusable(const config::Group& group, const std::string& name);

  /// Those of the candidates that get a request, or why none does.
  Result<RequestCredentials> credentials_for(const config::Group& group, const Entry& entry);

  /// The same, ready to send: in the entry's request format, with the pilot's token and the payloads.
  Result<RequestCredentials> requests_for(const config::Group& group, const Entry& entry);

  /// Why any credential cannot be used or soon cannot, and what is amiss with the requests made so far.
  Warnings warnings();

  /// How long each credential lasts, our own IDTOKENS included.
  Expiries expiries();

 private:
  void place_tokens_at_proxy_entry(RequestCredentials& candidates, const config::Group& group,
                                   const Entry& entry, bool in_3_11_format);
  Result<RequestCredentials> in_3_11_format(RequestCredentials requests, const config::Group& group,
                                            const Entry& entry, const std::optional<Secret>& pilot_token);

  /// Nothing if no signing key is configured.
  Result<std::optional<Secret>> pilot_token_for(const config::Group& group, const Entry& entry);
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
  std::map<Path, Result<PilotTokenMint>> pilot_mints_;                      // By key.
  std::map<std::pair<std::string, Seconds>, Result<Secret>> pilot_tokens_;  // By site and lifetime.
  std::set<Warning> remarks_;  // None names an entry, or hundreds would say the same.
};

}  // namespace glidepath::credentials
