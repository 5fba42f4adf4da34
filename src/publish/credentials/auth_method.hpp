#pragma once

#include <optional>
#include <string>

#include "config/credentials.hpp"
#include "model/factory.hpp"

namespace glidepath::credentials {

/// What an entry demands of a credential.
class AuthMethod {
 public:
  explicit AuthMethod(const Entry& entry);

  /// The type that a Factory looks for in our requests to this entry, whatever else the method offers.
  [[nodiscard]] std::optional<config::Credential::Type> type() const { return type_; }

  [[nodiscard]] bool is_in_domain(const config::Credential& credential) const {
    return credential.trust_domain == trust_domain_;
  }

  /// Whether a Factory can submit with the credential there.
  [[nodiscard]] bool admits(const config::Credential& credential) const;

  /// Whether the method names a parameter, such as project_id.
  [[nodiscard]] bool takes_parameters() const;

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
