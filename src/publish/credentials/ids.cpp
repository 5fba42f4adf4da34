#include "publish/credentials/ids.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "base/crypto.hpp"
#include "base/jwt.hpp"
#include "base/text.hpp"

namespace glidepath::credentials {
namespace {

std::string_view type_in_3_11(config::Credential::Type type) {
  if (type == config::Credential::Type::grid_proxy) return "x509_cert";
  if (type == config::Credential::Type::auth_file) return "text";
  return to_string(type);
}

}  // namespace

std::string id_of(std::string_view name) {
  // The first eight base32 digits of the MD5, which are its first five bytes.
  std::uint64_t bits = 0;
  for (const char byte : crypto::md5(name).substr(0, 5)) bits = bits << 8U | static_cast<unsigned char>(byte);
  std::string id;
  for (int shift = 35; shift >= 0; shift -= 5) id += "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[bits >> shift & 31U];
  return id;
}

std::string id_in_3_11(const config::Credential& credential, std::string_view id_seed) {
  return id_of(fmt::format("{}request{}{}{}", id_seed, credential.trust_domain, credential.security_class,
                           type_in_3_11(credential.type)));
}

std::string token_id_seed(std::string_view token) { return subject_of(token).value_or("None"); }

// Upstream turns the name round at every comma, escaped ones too.
std::string proxy_id_seed(std::string_view rfc4514_subject) {
  const auto parts = split(rfc4514_subject, ",");
  return fmt::format("/{}", fmt::join(parts | std::views::reverse, "/"));
}

// As Python prints bytes.
std::string file_id_seed(std::string_view content) {
  const char quote = content.contains('\'') && !content.contains('"') ? '"' : '\'';
  std::string text{'b', quote};
  for (const char c : content) {
    if (c == quote || c == '\\') {
      text += {'\\', c};
    } else if (const auto control = std::string_view("\t\n\r").find(c); control != std::string_view::npos) {
      text += {'\\', "tnr"[control]};
    } else if (const auto byte = static_cast<unsigned char>(c); byte < ' ' || byte > '~') {
      text += fmt::format("\\x{:02x}", byte);
    } else {
      text += c;
    }
  }
  return text + quote;
}

}  // namespace glidepath::credentials
