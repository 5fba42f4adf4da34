#pragma once

#include <memory>
#include <string>

#include "base/secret.hpp"
#include "config/credentials.hpp"
#include "model/factory.hpp"
#include "publish/credentials/token_cache.hpp"

struct evp_pkey_st;

namespace glidepath::credentials {

/// Signs SciTokens, each good at one entry only.
class SciTokenMint {
 public:
  /// Reads the signing key: RSA for RS256, or EC P-256 for ES256.
  static Result<SciTokenMint> open(const config::Mint& settings);

  /// The token for the entry: from the cache, while that one has a third of its life left.
  [[nodiscard]] Result<Secret> token_for(const Entry& entry, UnixTime now, TokenCache& cache) const;

 private:
  SciTokenMint() = default;
  [[nodiscard]] Result<std::string> sign(const std::string& message) const;

  config::Mint settings_;
  std::shared_ptr<evp_pkey_st> key_;
  std::string algorithm_;
  std::string fingerprint_;  // Of the key and the settings.
};

}  // namespace glidepath::credentials
