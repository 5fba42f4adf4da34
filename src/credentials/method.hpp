#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/credentials.hpp"
#include "snapshot/offers.hpp"

namespace glidepath::credentials {

/// What an entry demands of a credential.
class Method {
 public:
  explicit Method(const Entry& entry);

  /// The type that a Factory looks for in our requests to this entry, whatever else the method offers.
  [[nodiscard]] std::optional<config::Credential::Type> type() const { return type_; }

  /// Whether the credential is of the entry's trust domain and of a type that it takes.
  [[nodiscard]] bool admits(const config::Credential& credential) const;

  /// What an admitted credential with these parameters still lacks, in the method's words.
  [[nodiscard]] std::optional<std::string> lack(const config::Credential& credential,
                                                const config::CredentialParameters& parameters) const;

  /// Why there is no request when no credential is admitted.
  [[nodiscard]] std::string why_none() const;

 private:
  std::string trust_domain_;
  std::string text_;  // Terms joined by ; or +, each a choice of words joined by commas.
  std::optional<config::Credential::Type> type_;
  bool needs_remote_username_;
};

}  // namespace glidepath::credentials
