#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

/// OpenSSL's primitives on byte strings. They throw only if OpenSSL itself is broken.
namespace glidepath::crypto {

std::string random_bytes(std::size_t count);

std::string md5(std::string_view data);
std::string sha1(std::string_view data);
std::string hmac_sha256(std::string_view key, std::string_view data);

/// Derives 32 bytes.
std::string hkdf_sha256(std::string_view secret, std::string_view salt, std::string_view info);

/// With PKCS#7 padding. Takes a 32-byte key and a 16-byte IV.
std::string aes_256_cbc(std::string_view key, std::string_view iv, std::string_view plain);

/// RSA-OAEP with SHA-1. Fails if the key is unusable, since it comes from another host.
Result<std::string> rsa_oaep_sha1(std::string_view public_key_pem, std::string_view plain);

std::string hex(std::string_view bytes);
std::string base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

}  // namespace glidepath::crypto
