#include "publish/credentials/scitoken_mint.hpp"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <array>
#include <vector>

#include "base/crypto.hpp"
#include "base/hung_files.hpp"
#include "base/jwt.hpp"
#include "publish/credentials/openssl.hpp"

namespace glidepath::credentials {
namespace {

using Bytes = std::vector<unsigned char>;

/// A site whose clock is this far behind ours still accepts a new token.
constexpr UnixTime clock_allowance = 60;

/// Empty for a key that sites would not accept.
std::string algorithm_of(const EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "RSA") == 1 && EVP_PKEY_get_bits(key) >= 2048) return "RS256";
  std::array<char, 32> curve{};
  EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr);
  return std::string_view(curve.data()) == SN_X9_62_prime256v1 ? "ES256" : "";
}

/// OpenSSL gives an ECDSA signature in DER, and a token has its two numbers side by side.
Bytes side_by_side(const Bytes& der) {
  constexpr int width = 32;
  const auto* start = der.data();
  const Owned<ECDSA_SIG, ECDSA_SIG_free> numbers(d2i_ECDSA_SIG(nullptr, &start, std::ssize(der)));
  if (!numbers) throw std::bad_alloc();
  Bytes both(std::size_t{2} * width);
  BN_bn2binpad(ECDSA_SIG_get0_r(numbers.get()), both.data(), width);
  BN_bn2binpad(ECDSA_SIG_get0_s(numbers.get()), both.data() + width, width);
  return both;
}

}  // namespace

Result<SciTokenMint> SciTokenMint::open(const config::Mint& settings) {
  const auto pem = read_file_unless_hung(settings.signing_key, 65536);
  if (!pem) return std::unexpected(pem.error());
  // Even an empty one keeps OpenSSL from asking the terminal.
  auto passphrase = settings.passphrase_file ? read_file_unless_hung(*settings.passphrase_file, 1000) : "";
  if (!passphrase) return std::unexpected(passphrase.error());
  if (passphrase->ends_with('\n')) passphrase->pop_back();

  SciTokenMint mint;
  mint.key_.reset(PEM_read_bio_PrivateKey(reader_of(*pem).get(), nullptr, nullptr, passphrase->data()),
                  EVP_PKEY_free);
  if (mint.key_) mint.algorithm_ = algorithm_of(mint.key_.get());
  ERR_clear_error();
  const auto file = settings.signing_key.string();
  if (!mint.key_) return fail("{} holds no private key in PEM, or needs another passphrase_file", file);
  if (mint.algorithm_.empty())
    return fail("the key {} is neither RSA of 2048 bits or more, nor EC P-256", file);
  mint.settings_ = settings;
  mint.fingerprint_ =
      crypto::hmac_sha256(*pem, fmt::format("{}\n{}\n{}\n{}", settings.key_id, settings.issuer,
                                            settings.scope, settings.lifetime.count()));
  return mint;
}

Result<Secret> SciTokenMint::token_for(const Entry& entry, UnixTime now, TokenCache& cache) const {
  // An HTCondor-CE is written as "name host:port", and expects the latter.
  const auto gatekeeper = entry.ad.text("GLIDEIN_Gatekeeper");
  const auto words = split(gatekeeper, " \t");
  if (words.empty()) return fail("it has no GLIDEIN_Gatekeeper to be the audience of a token");
  const std::string audience(words.back());
  if (is_wildcard_audience(audience))
    return fail("its GLIDEIN_Gatekeeper would make a token good at every site");
  const auto subject = "vofrontend-" + entry.id.short_name();

  const auto key = fmt::format("{} {} {}", fingerprint_, subject, audience);
  if (const auto* kept = cache.find(key)) return *kept;

  const auto lifetime = settings_.lifetime.count();
  const auto message = unsigned_token({{"alg", algorithm_}, {"kid", settings_.key_id}, {"typ", "JWT"}},
                                      {{"iss", settings_.issuer},
                                       {"sub", subject},
                                       {"aud", audience},
                                       {"scope", settings_.scope},
                                       {"wlcg.ver", "1.0"},
                                       {"iat", now - clock_allowance},
                                       {"nbf", now - clock_allowance},
                                       {"exp", now + lifetime},
                                       {"jti", crypto::hex(crypto::random_bytes(16))}});
  return sign(message).transform([&](const std::string& signature) {
    return cache.keep(key, Secret(message + '.' + crypto::base64url(signature)), now, now + lifetime * 2 / 3);
  });
}

Result<std::string> SciTokenMint::sign(const std::string& message) const {
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key_.get()));
  Bytes signature(size);
  if (!context || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) != 1 ||
      EVP_DigestSignUpdate(context.get(), message.data(), message.size()) != 1 ||
      EVP_DigestSignFinal(context.get(), signature.data(), &size) != 1) {
    ERR_clear_error();
    return fail("OpenSSL cannot sign with {}", settings_.signing_key.string());
  }
  signature.resize(size);
  if (algorithm_ == "ES256") signature = side_by_side(signature);
  return std::string(signature.begin(), signature.end());
}

}  // namespace glidepath::credentials
