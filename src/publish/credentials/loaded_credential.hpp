#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/secret.hpp"
#include "base/validity.hpp"
#include "config/credentials.hpp"
#include "publish/credentials/ids.hpp"
#include "publish/credentials/scitoken_mint.hpp"

namespace glidepath::credentials {

/// What a credential consists of at one moment.
struct LoadedCredential {
  std::string id{};  // Under which the Factory tracks its pilots, in 3.10's scheme.
  Secret id_seed{};  // What id_in_3_11 takes. A mint has none: each of its tokens has its own.
  std::map<std::string, std::string> ids{};  // By the request parameter that refers to each part.
  std::map<std::string, Secret> files{};     // By id.
  Validity validity{};                       // No credential has more than one part that expires.
  std::string expiring{};                    // That part, as messages name it.
  std::optional<Secret> token{};
  std::optional<SciTokenMint> mint{};
};

/// Reads a credential that is made of files, or a mint's key. Fails unless it can be used at `now`.
Result<LoadedCredential> load_credential(const config::Credential& credential, UnixTime now);

/// The same for what a token command printed.
Result<LoadedCredential> printed_credential(const config::Credential& credential, const Secret& output,
                                            UnixTime now);

}  // namespace glidepath::credentials
