#include "fixture.hpp"

#include <fmt/ranges.h>
#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/x509v3.h>

#include <functional>
#include <ranges>

#include "base/crypto.hpp"
#include "cycle/known_ids.hpp"
#include "publish/credentials/openssl.hpp"
#include "support/ad_file.hpp"

namespace glidepath::testing {
namespace {

using credentials::Owned;

const unsigned char* in(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
int length(const std::string& text) { return static_cast<int>(text.size()); }

std::string written_by(const std::function<int(BIO*)>& write) {
  const Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  REQUIRE(write(memory.get()) == 1);
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), length(text));
  return text;
}

std::string as_der(const std::string& numbers) {
  const Owned<ECDSA_SIG, ECDSA_SIG_free> signature(ECDSA_SIG_new());
  REQUIRE(numbers.size() == 64);
  ECDSA_SIG_set0(signature.get(), BN_bin2bn(in(numbers), 32, nullptr),
                 BN_bin2bn(in(numbers) + 32, 32, nullptr));
  std::string der(80, '\0');
  auto* end = out(der);
  der.resize(static_cast<std::size_t>(i2d_ECDSA_SIG(signature.get(), &end)));
  return der;
}

std::string decrypt(const std::string& key_code, const std::string& hex) {
  const auto fields = split(key_code, ",:");
  const auto cipher = from_hex(hex);
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
  std::string plain(cipher.size() + 16, '\0');
  int body = 0;
  int tail = 0;
  EVP_DecryptInit(context.get(), EVP_aes_256_cbc(), in(from_hex(fields.at(3))), in(from_hex(fields.at(5))));
  EVP_DecryptUpdate(context.get(), out(plain), &body, in(cipher), length(cipher));
  REQUIRE(EVP_DecryptFinal(context.get(), out(plain) + body, &tail) == 1);
  return plain.substr(0, static_cast<std::size_t>(body) + static_cast<std::size_t>(tail));
}

Received receive(const Ad& ad) {
  constexpr std::string_view prefix = "GlideinEncParam";
  const auto key_code = TestKey::rsa().decrypt_oaep_sha1(from_hex(ad.text("ReqEncKeyCode")));
  CHECK(decrypt(key_code, ad.text("ReqEncIdentity")) == "vo@x");
  Received received{ad, {}, {}};
  for (const auto& [name, value] : ad) {
    if (!name.starts_with(prefix)) continue;
    auto& plain =
        name.ends_with(".idtoken") ? received.pilot_token : received.secrets[name.substr(prefix.size())];
    plain = decrypt(key_code, ad.text(name));
  }
  return received;
}

std::string lines(const auto& texts) { return fmt::to_string(fmt::join(texts, "\n")); }

}  // namespace

TestKey::TestKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {}

const TestKey& TestKey::rsa() {
  static const TestKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048}));
  return key;
}

const TestKey& TestKey::ec() {
  static const TestKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  return key;
}

const TestKey& TestKey::ed25519() {
  static const TestKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  return key;
}

std::string TestKey::public_pem() const {
  return written_by([&](BIO* to) { return PEM_write_bio_PUBKEY(to, key_.get()); });
}

std::string TestKey::private_pem(const std::string& passphrase) const {
  return written_by([&](BIO* to) {
    return PEM_write_bio_PrivateKey(to, key_.get(), passphrase.empty() ? nullptr : EVP_aes_128_cbc(),
                                    in(passphrase), length(passphrase), nullptr, nullptr);
  });
}

std::string TestKey::decrypt_oaep_sha1(const std::string& cipher) const {
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new(key_.get(), nullptr));
  EVP_PKEY_decrypt_init(context.get());
  EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_OAEP_PADDING);
  EVP_PKEY_CTX_set_rsa_oaep_md(context.get(), EVP_sha1());
  EVP_PKEY_CTX_set_rsa_mgf1_md(context.get(), EVP_sha1());
  auto size = cipher.size();
  std::string plain(size, '\0');
  REQUIRE(EVP_PKEY_decrypt(context.get(), out(plain), &size, in(cipher), cipher.size()) == 1);
  return plain.substr(0, size);
}

bool TestKey::has_signed(const std::string& token) const {
  const auto message = token.substr(0, token.rfind('.'));
  auto signature = token_part(token, 2);
  if (this == &ec()) signature = as_der(signature);
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get());
  return EVP_DigestVerify(context.get(), in(signature), signature.size(), in(message), message.size()) == 1;
}

std::string TestKey::certificate(const std::string& name, UnixTime from, UnixTime to, bool is_ca) const {
  const Owned<X509, X509_free> certificate(X509_new());
  auto* const x509 = certificate.get();
  X509_set_version(x509, X509_VERSION_3);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "CN", MBSTRING_ASC, in(name), -1, -1, 0);
  X509_set_issuer_name(x509, X509_get_subject_name(x509));
  ASN1_TIME_set(X509_getm_notBefore(x509), from);
  ASN1_TIME_set(X509_getm_notAfter(x509), to);
  X509_set_pubkey(x509, key_.get());
  const Owned<X509_EXTENSION, X509_EXTENSION_free> constraints(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_basic_constraints, is_ca ? "CA:TRUE" : "CA:FALSE"));
  X509_add_ext(x509, constraints.get(), -1);
  X509_sign(x509, key_.get(), EVP_sha256());
  return written_by([&](BIO* memory) { return PEM_write_bio_X509(memory, x509); });
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return bytes;
}

std::string token_with(const std::string& claims) {
  return crypto::base64url("{}") + '.' + crypto::base64url('{' + claims + '}') + ".c2ln";
}

std::string token_part(const std::string& token, std::size_t index) {
  return crypto::from_base64url(split(token, ".").at(index)).value();
}

std::string Received::size() const {
  return ad["ReqIdleGlideins"].literal() + '/' + ad["ReqMaxGlideins"].literal();
}

std::string Publication::sizes() const {
  std::string text;
  for (const auto& request : requests) text += (text.empty() ? "" : " ") + request.size();
  return text;
}

config::Loaded CredentialsFixture::load(const std::string& top, const std::string& group) const {
  home.write("KEY", "a pilot signing key");
  return config::load(home.path() / "glidepath.yaml", fmt::format(R"({}
groups: {{main: {{{}}}}}
name: vo
state_dir: state
stage: {{url: "http://vo/stage"}}
pool: {{collectors: cm, schedds: all, token_dir: tokens, trust_domain: pool, pilot_signing_key: KEY{}}}
factories: [{{collector: factory, identity: f@x, my_identity: vo@x, token_dir: tokens{}}}]
)",
                                                                  top, group, pool_keys, factory_keys));
}

void CredentialsFixture::configure(const std::string& credentials, const std::string& group) {
  const auto loaded = load(top_keys + "\ncredentials: [" + credentials + "]", group);
  REQUIRE_MESSAGE(loaded.config, lines(loaded.errors));
  config = loaded.config;
}

void CredentialsFixture::offer(const std::string& name, const std::string& method, const Ad& attributes) {
  Ad ad{{"GLIDEIN_TrustDomain", std::string("grid")},
        {"GlideinWMSVersion", std::string("glideinWMS v3.10.17")},
        {"GLIDEIN_SupportedAuthenticationMethod", method},
        {"GLIDEIN_Gatekeeper", fmt::format("{0}.example.org {0}.example.org:9619", name)}};
  for (const auto& [attribute, value] : attributes) ad.set(attribute, value);
  entries.push_back(std::make_shared<Entry>(EntryId{"factory", name + "@v1@f"}, ad));
}

Publication CredentialsFixture::publish() {
  const auto plan = std::make_shared<GroupPlan>();
  plan->visibility = Visibility::full;
  plan->waiting = waiting;
  for (const auto& entry : entries) {
    plan->entries.push_back(
        {.entry = entry, .counts = counts, .pilots = pilots, .size = size, .removal = removal});
  }
  const Manifest manifest{{"main", {"url", "group_url", "file", "sign", "group_file", "group_sign"}}};
  Decisions decisions{config, std::make_shared<Manifest>(manifest), {{config->groups.front(), plan}}};
  if (remembers_ids) {
    Snapshot snapshot;
    snapshot.factories["factory"] = std::make_shared<FactoryAds>();
    snapshot.leaking = cycle::leaking(ids);
    safety::Gate(gate).rule(decisions, snapshot, Instant{}, {});
    cycle::age(ids, decisions);
    decisions.ids = std::make_shared<KnownIds>(ids);
  }
  FactoryAds factory_ads;
  factory_ads.keys["v1@f"] = {"keyid", TestKey::rsa().public_pem()};

  credentials::CredentialSet credential_set(*config, now, commands, minted);
  const auto sent = publish::encode_requests(
      decisions, {config->factories.front(), factory_ads, {}, std::nullopt}, credential_set, {});
  cycle::note_published(ids, sent.ids);
  auto warnings = credential_set.warnings();
  warnings.insert(warnings.end(), sent.warnings.begin(), sent.warnings.end());
  const auto texts = std::views::transform(&Warning::text);
  auto problems = warnings;
  std::erase_if(problems,
                [](const Warning& each) { return each.kind != Warning::Kind::credential_unusable; });
  Publication publication{
      {}, {}, lines(sent.skipped | std::views::values), lines(warnings | texts), lines(problems | texts)};
  for (const auto& text : sent.ads) {
    std::string whole;
    const auto ad = ads_in(text.append_to(whole)).at(0);
    (ad.text("MyType") == "glideclient" ? publication.requests : publication.globals).push_back(receive(ad));
  }
  return publication;
}

std::string CredentialsFixture::token(UnixTime left, const std::string& subject) const {
  return token_with(fmt::format(R"("sub":"{}","aud":"ce","iat":{},"exp":{})", subject, now, now + left));
}

std::string CredentialsFixture::put_token(const std::string& file, UnixTime left) const {
  home.write(file, token(left, file) + '\n');
  return token(left, file);
}

std::string CredentialsFixture::put_proxy(const std::string& file, UnixTime left, UnixTime age) const {
  constexpr UnixTime year = UnixTime{365} * 86400;
  const auto& key = TestKey::ec();
  auto chain = key.certificate(fmt::format("proxy {}", now), now - age, now + left) + key.private_pem() +
               key.certificate("pilot", now - year, now + year) +
               key.certificate("CA", now - year, now + year, true);
  home.write(file, chain);
  return chain;
}

}  // namespace glidepath::testing
