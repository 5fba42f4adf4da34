#pragma once

#include <string>
#include <string_view>

#include "config/credentials.hpp"

/// A Factory tracks pilots by their credential's id, so taking over from GlideinWMS means deriving the same
/// one.
namespace glidepath::credentials {

/// The name under which a Factory keeps a credential or a file. GlideinWMS 3.10 hashes its path.
std::string id_of(std::string_view name);

/// GlideinWMS 3.11 hashes a credential's type, trust domain and security class, with one of the seeds below.
std::string id_in_3_11(const config::Credential& credential, std::string_view id_seed);

std::string token_id_seed(std::string_view token);
std::string proxy_id_seed(std::string_view rfc4514_subject);
std::string file_id_seed(std::string_view content);

}  // namespace glidepath::credentials
