#pragma once

#include <string>

#include "base/secret.hpp"
#include "config/config.hpp"
#include "model/factory.hpp"
#include "model/pilot_life.hpp"
#include "publish/credentials/token_cache.hpp"

namespace glidepath::credentials {

constexpr Seconds longest_reuse = std::chrono::hours{1};

/// Mints the IDTOKENS with which pilots join the pool, under one key.
class PilotTokenMint {
 public:
  /// `key_file` is the content of an HTCondor signing key, and `key_name` the file's name.
  PilotTokenMint(std::string key_name, const Secret& key_file);

  static Result<PilotTokenMint> open(const Path& key);

  struct Claims {
    std::string subject;
    std::string issuer;
    UnixTime issued;
    Seconds lifetime;
    std::string id;
  };
  [[nodiscard]] Secret mint(const Claims& claims) const;

  /// A token for pilots at `site`, which is a Factory's word and so is checked. It comes from the cache
  /// for at most a twenty-fourth of its life, and `longest_reuse`.
  [[nodiscard]] Result<Secret> mint_for(const std::string& site, const config::Pool& pool, Seconds lifetime,
                                        UnixTime now, TokenCache& cache) const;

 private:
  std::string key_name_;
  Secret signing_key_;
};

/// The site that the entry's token names. A GLIDEIN_Site of only blanks counts as none.
std::string token_site_of(const Entry& entry);

/// The file in `pool.site_signing_keys` that is named after the site, or else `pool.pilot_signing_key`,
/// which must be set.
Path signing_key_for(const std::string& site, const config::Pool& pool);

/// A pilot keeps the token that it was submitted with, so that must last through its wait and its run, and
/// through the time that the token spends in our requests.
Seconds token_lifetime_for(const PilotLife& life);

}  // namespace glidepath::credentials
