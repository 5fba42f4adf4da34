// What GlideinWMS itself computed, from tests/vectors/crypto.json.

#include <nlohmann/json.hpp>

#include "base/crypto.hpp"
#include "condor/parse_factory.hpp"
#include "fixture.hpp"
#include "publish/cipher.hpp"
#include "publish/credentials/x509.hpp"

namespace glidepath::testing {
namespace {

const nlohmann::json& vectors(const char* section) {
  static const auto all = [] {
    const auto content = read_file("tests/vectors/crypto.json", 1U << 20U);
    REQUIRE_MESSAGE(content, "run the tests from the top of the checkout");
    return nlohmann::json::parse(*content);
  }();
  REQUIRE(!all.at(section).empty());
  return all.at(section);
}

std::string text(const nlohmann::json& vector, const char* key) { return vector.at(key).get<std::string>(); }

publish::Cipher recorded_cipher() {
  const auto& key = vectors("key_code");
  return {Secret(from_hex(text(key, "key_hex"))), Secret(from_hex(text(key, "iv_hex")))};
}

TEST_CASE("values are encrypted as recorded") {
  CHECK(recorded_cipher().key_code().reveal() == text(vectors("key_code"), "plaintext"));
  for (const auto& vector : vectors("symmetric"))
    CHECK(recorded_cipher().encrypt(text(vector, "plaintext")) == text(vector, "ciphertext_hex"));
}

TEST_CASE("the envelope carries the key code under OAEP with SHA-1, and our identity") {
  const auto& identity = vectors("identity");
  const auto envelope =
      recorded_cipher().envelope({"id", TestKey::rsa().public_pem()}, text(identity, "plaintext"));
  REQUIRE(envelope);
  CHECK(envelope->text("ReqPubKeyID") == "id");
  CHECK(envelope->text("ReqEncIdentity") == text(identity, "encrypted_hex"));
  CHECK(TestKey::rsa().decrypt_oaep_sha1(from_hex(envelope->text("ReqEncKeyCode"))) ==
        text(vectors("key_code"), "plaintext"));
  CHECK(!recorded_cipher().envelope({"id", "no key"}, "vo@x"));
}

TEST_CASE_FIXTURE(CredentialsFixture, "a Factory's key is restored from its ad") {
  using namespace std::string_literals;
  const auto& rsa = vectors("rsa");
  configure("");
  condor::FactoryAdsBuilder builder(config->factories.front());
  builder.add_ad({{"GlideinMyType", "glidefactoryglobal"s},
                  {"AuthenticatedIdentity", "f@x"s},
                  {"Name", "v1@f"s},
                  {"PubKeyType", "RSA"s},
                  {"PubKeyID", text(rsa, "pub_key_id")},
                  {"PubKeyValue", text(rsa, "pub_key_value_in_ad")}});
  const auto key = std::move(builder).finish()->keys.at("v1@f");
  CHECK(key.pem == text(rsa, "public_key_pem"));
  CHECK(recorded_cipher().envelope(key, "vo@x").value().text("ReqPubKeyID") == text(rsa, "pub_key_id"));
}

TEST_CASE_FIXTURE(CredentialsFixture, "requests carry the recorded credential ids") {
  const std::map<std::string, std::pair<std::string, std::string>> by_type{
      {"scitoken", {"ScitokenId", "file: secret"}},
      {"grid_proxy", {"SubmitProxy", "file: secret"}},
      {"key_pair",
       {"PublicKey", "public_key: secret, private_key: KEY, pilot_proxy: KEY, remote_username: u"}}};
  for (const auto& vector : vectors("credential_ids")) {
    const auto type = text(vector, "type");
    const auto& [parameter, keys] = by_type.at(type);
    put_token("secret");
    if (type == "grid_proxy") {
      const auto proxy = credentials::parse_proxy(text(vector, "certificate_pem")).value();
      CHECK(proxy.owner == text(vector, "dn"));
      now = proxy.validity.not_before.value();
      home.write("secret", text(vector, "certificate_pem"));
    }
    configure(fmt::format("{{type: {}, name: {}, {}}}", type, text(vector, "file_name"), keys));
    entries.clear();
    offer("A", type);
    const auto request = publish().requests.at(0);
    CHECK(request.secrets.at(parameter) == text(vector, "id"));
    CHECK(request.ad.text("Name") == text(vector, "name_prefix") + "_A@v1@f@vo.main");
  }
}

TEST_CASE("pilot tokens equal the recorded ones") {
  for (const auto& vector : vectors("idtokens")) {
    const auto claims = nlohmann::json::parse(text(vector, "payload_json"));
    const auto issued = claims.at("iat").get<UnixTime>();
    const credentials::PilotTokenMint mint(text(vector, "kid"),
                                           Secret(from_hex(text(vector, "key_file_hex"))));
    const auto token = mint.mint({.subject = text(claims, "sub"),
                                  .issuer = text(claims, "iss"),
                                  .issued = issued,
                                  .lifetime = Seconds{claims.at("exp").get<UnixTime>() - issued},
                                  .id = text(claims, "jti")})
                           .reveal();
    CHECK(token_part(token, 0) == text(vector, "header_json"));
    CHECK(token_part(token, 1) == text(vector, "payload_json"));
    CHECK(crypto::hex(token_part(token, 2)) == text(vector, "signature_hex"));
  }
}

}  // namespace
}  // namespace glidepath::testing
