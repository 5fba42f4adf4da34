#pragma once

#include <string>
#include <string_view>

#include "config/credentials.hpp"

/// A Factory tracks pilots by their credential's id, so taking over from GlideinWMS means deriving the same
/// one.
namespace glidepath::credentials {

/// The name under which a Factory keeps a credential or a file. GlideinWMS 3.10 hashes its path.
std::string id_of(std::string_view name);

/// GlideinWMS 3.11 hashes what a credential is for and what it holds. The latter is one of the essences
/// below.
std::string id_in_3_11(const config::Credential& credential, std::string_view essence);

std::string token_essence(std::string_view token);
std::string proxy_essence(std::string_view rfc4514_subject);
std::string file_essence(std::string_view content);

}  // namespace glidepath::credentials
