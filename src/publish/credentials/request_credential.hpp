#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/secret.hpp"
#include "model/pilot_ids.hpp"

namespace glidepath::credentials {

/// One credential, as a request for one entry presents it.
struct RequestCredential {
  const config::Credential* credential = nullptr;  // Null in the request for an earlier id.
  std::optional<Secret> token{};
  PilotId filed_as;
  std::string id_in_3_11{};
  std::string prefix;                          // Of the request's name.
  std::map<std::string, Secret> parameters{};  // For glideclient.
  std::map<std::string, Secret> files{};       // For glideclientglobal, by id.
  bool takes_share = true;                     // Otherwise it asks for no pilots.

  [[nodiscard]] const std::string& id() const { return filed_as.id; }
};
using RequestCredentials = std::vector<RequestCredential>;

}  // namespace glidepath::credentials
