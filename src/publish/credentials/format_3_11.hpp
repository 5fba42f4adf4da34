#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/secret.hpp"
#include "config/credentials.hpp"

/// The 3.11 request format, in which credentials travel as Python pickles and each states its purpose.
/// A Factory then keeps the submit token to itself.
namespace glidepath::credentials {

struct CredentialContent {
  const config::Credential* credential;
  Secret content;
};

/// What one request carries.
struct Request311 {
  std::string client;
  std::string entry;                      // Its short name.
  std::vector<CredentialContent> submit;  // A token, a proxy or both. The Factory takes its id from the last.
  const config::Credential* first_token;  // Of those that the group lists for the entry.
  std::optional<Secret> pilot_token;
  std::vector<CredentialContent> payloads;
};

/// The parameters to encrypt. Fails on what would raise an exception in a Factory.
Result<std::map<std::string, Secret>> encode_3_11(const Request311& request,
                                                  const std::string& security_class);

}  // namespace glidepath::credentials
