#pragma once

#include <string>

#include "config/config.hpp"
#include "util/secret.hpp"

namespace glidepath::credentials {

/// Mints the IDTOKENS with which pilots join the pool.
class PilotTokenMint {
 public:
  /// `key_file` is the content of an HTCondor signing key, and `key_name` the file's name.
  PilotTokenMint(std::string key_name, const Secret& key_file);

  /// Reads `pool.pilot_signing_key`, which must be set.
  static Result<PilotTokenMint> open(const config::Pool& pool);

  struct Claims {
    std::string subject;
    std::string issuer;
    UnixTime issued;
    Seconds lifetime;
    std::string id;
  };
  [[nodiscard]] Secret mint(const Claims& claims) const;

  /// A token for pilots at `site`, which is a Factory's word and so is checked.
  [[nodiscard]] Result<Secret> mint_for(const std::string& site, const config::Pool& pool,
                                        UnixTime now) const;

 private:
  std::string key_name_;
  Secret signing_key_;
};

}  // namespace glidepath::credentials
