#include "publish/credentials/pilot_token.hpp"

#include <algorithm>
#include <array>

#include "base/crypto.hpp"
#include "base/host_name.hpp"
#include "base/hung_files.hpp"
#include "base/jwt.hpp"
#include "model/operator_orders.hpp"

namespace glidepath::credentials {
namespace {

/// To HTCondor an @, a blank or a comma has a meaning, both in an identity and in a key's name.
std::string plain_name_of(const std::string& site) {
  auto name = site.substr(0, 128);
  std::ranges::replace_if(name, [](char c) { return !is_name({&c, 1}, ".-+"); }, '_');
  return name;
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

Result<PilotTokenMint> PilotTokenMint::open(const Path& key) {
  auto content = read_file_unless_hung(key, 65536);
  if (!content) return std::unexpected(content.error());
  if (content->empty()) return fail("the signing key {} is empty", key.string());
  return PilotTokenMint(key.filename(), Secret(*std::move(content)));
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

Result<Secret> PilotTokenMint::mint_for(const std::string& site, const config::Pool& pool, Seconds lifetime,
                                        UnixTime now, TokenCache& cache) const {
  const auto user = plain_name_of(site);
  if (equal_ignoring_case(user, "condor") || equal_ignoring_case(user, "condor_pool"))
    return fail("its GLIDEIN_Site '{}' cannot be the subject of a pilot token: it would pass for a daemon",
                site);
  const auto subject = user + '@' + host_name();
  const auto key = crypto::hmac_sha256(
      signing_key_.reveal(),
      fmt::format("{}\n{}\n{}\n{}", key_name_, subject, pool.trust_domain, lifetime.count()));
  if (const auto* kept = cache.find(key)) return *kept;
  // Each site has a period of its own, so that the requests do not all change in one cycle.
  const auto longest = std::min(lifetime / 24, longest_reuse).count();
  const auto period = longest - static_cast<Count>(stable_hash(user) % 1000) * longest / 2000;
  return cache.keep(key,
                    mint({.subject = subject,
                          .issuer = pool.trust_domain,
                          .issued = now,
                          .lifetime = lifetime,
                          .id = crypto::hex(crypto::random_bytes(16))}),
                    now, now + period);
}

std::string token_site_of(const Entry& entry) {
  const auto site = site_of(entry);
  return trim(site).empty() ? entry.id.short_name() : site;
}

Path signing_key_for(const std::string& site, const config::Pool& pool) {
  // A Factory chooses the name, so it must neither leave the folder nor pick the pool's own key.
  if (const auto name = plain_name_of(site);
      pool.site_signing_keys && !name.starts_with('.') && name != "POOL") {
    auto own = *pool.site_signing_keys / name;
    // On an error the site may have a key. Opening it will then say what is wrong.
    const auto may_exist = [own] {
      std::error_code error;
      return std::filesystem::exists(own, error) || error;
    };
    if (unless_hung(own.parent_path(), may_exist).value_or(true)) return own;
  }
  return pool.pilot_signing_key.value();
}

Seconds token_lifetime_for(const PilotLife& life) {
  // The hour is for a request that waits at the Factory's collector. Rounding lets like entries share a
  // token.
  using std::chrono::hours;
  return std::chrono::ceil<hours>(life.queueing + life.running + longest_reuse + hours{1});
}

}  // namespace glidepath::credentials
