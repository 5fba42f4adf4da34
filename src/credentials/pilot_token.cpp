#include "credentials/pilot_token.hpp"

#include <unistd.h>

#include <array>

#include "credentials/jwt.hpp"
#include "util/crypto.hpp"

namespace glidepath::credentials {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

/// As HTCondor derives it.
Secret signing_key(const std::string& key_name, const Secret& key_file) {
  constexpr std::string_view scramble = "\xde\xad\xbe\xef";
  auto password = key_file.reveal();
  for (std::size_t i = 0; i < password.size(); ++i)
    password[i] = static_cast<char>(password[i] ^ scramble[i % 4]);
  if (key_name == "POOL") password += password;
  return Secret(crypto::hkdf_sha256(password, "htcondor", "master jwt"));
}

}  // namespace

PilotTokenMint::PilotTokenMint(std::string key_name, const Secret& key_file)
    : key_name_(std::move(key_name)), signing_key_(signing_key(key_name_, key_file)) {}

Result<PilotTokenMint> PilotTokenMint::open(const config::Pool& pool) {
  const auto& path = pool.pilot_signing_key.value();
  auto content = read_file(path, 65536);
  if (!content) return std::unexpected(content.error());
  if (content->empty()) return fail("the signing key {} is empty", path.string());
  return PilotTokenMint(path.filename(), Secret(*std::move(content)));
}

Secret PilotTokenMint::mint(const Claims& claims) const {
  const auto message =
      unsigned_token({{"alg", "HS256"}, {"kid", key_name_}, {"typ", "JWT"}},
                     {{"sub", claims.subject},
                      {"iat", claims.issued},
                      {"nbf", claims.issued},
                      {"jti", claims.id},
                      {"iss", claims.issuer},
                      {"exp", claims.issued + claims.lifetime.count()},
                      {"scope", "condor:/READ condor:/ADVERTISE_STARTD condor:/ADVERTISE_MASTER"}});
  return Secret(message + '.' + crypto::base64url(crypto::hmac_sha256(signing_key_.reveal(), message)));
}

Result<Secret> PilotTokenMint::mint_for(const std::string& site, const config::Pool& pool,
                                        UnixTime now) const {
  // The site becomes the user part of an identity in our pool, so it must not pass for a daemon's.
  if (!is_name(site, "._-+") || equal_ignoring_case(site, "condor") ||
      equal_ignoring_case(site, "condor_pool")) {
    return fail("its GLIDEIN_Site '{}' cannot be the subject of a pilot token", site);
  }
  return mint({.subject = site + '@' + host_name(),
               .issuer = pool.trust_domain,
               .issued = now,
               .lifetime = pool.pilot_token_lifetime,
               .id = crypto::hex(crypto::random_bytes(16))});
}

}  // namespace glidepath::credentials
