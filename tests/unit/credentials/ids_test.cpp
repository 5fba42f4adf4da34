// Each id here is the one that GlideinWMS 3.11.3 derived from the same credential.

#include "fixture.hpp"

namespace glidepath::testing {
namespace {

struct TakeoverFixture : CredentialsFixture {
  void take_over(const std::string& credentials) {
    const auto loaded = load("credential_ids: 3.11\ncredentials: [" + credentials + "]");
    REQUIRE(loaded.config);
    config = loaded.config;
  }

  /// The id in each request, which must also begin its name.
  std::string ids_in(const std::string& parameter) {
    std::string ids;
    for (const auto& request : publish().requests) {
      const auto& id = request.secrets.at(parameter);
      CHECK(request.ad.text("Name").starts_with(id + '_'));
      ids += (ids.empty() ? "" : " ") + id;
    }
    return ids;
  }
};

TEST_CASE_FIXTURE(TakeoverFixture, "in 3.11's scheme a token's id follows its subject, and not its file") {
  home.write("a", token(3600, "me"));
  home.write("b", token(7200, "me"));
  home.write("nobody", token_with(R"("iss":"x")"));
  offer("A", "scitoken");
  take_over("{type: scitoken, file: a}, {type: scitoken, file: b}, {type: scitoken, file: nobody}");
  CHECK(ids_in("ScitokenId") == "5JPCDN43 I4M27OAU");
  CHECK(publish().sizes() == "5/17 5/18");

  take_over("{type: scitoken, name: iam, command: [token]}");
  commands[{"token"}].token = Secret(token(3600, "me"));
  CHECK(ids_in("ScitokenId") == "5JPCDN43");

  entries.clear();
  offer("A", "scitoken", {{"GLIDEIN_TrustDomain", std::string("cloud")}});
  take_over("{type: scitoken, file: a, trust_domain: cloud, security_class: prod}");
  CHECK(ids_in("ScitokenId") == "AIJIPMTP");
}

TEST_CASE_FIXTURE(TakeoverFixture, "in 3.11's scheme a minted token has an id for each entry") {
  home.write("key", TestKey::ec().private_pem());
  take_over("{type: scitoken, name: site, mint: {signing_key: key, key_id: k1, issuer: 'https://vo'}}");
  offer("A", "scitoken");
  offer("B", "scitoken");
  CHECK(ids_in("ScitokenId") == "GZWNWPSR HACDPS2P");
}

TEST_CASE_FIXTURE(TakeoverFixture,
                  "in 3.11's scheme a key's id follows its content, and the file goes under that id") {
  offer("A", "auth_file");
  take_over("{type: auth_file, file: a, pilot_proxy: KEY}");
  const std::map<std::string, std::string> ids{
      {"plain\n", "MDBXIXJ2"}, {"it's\t\\\r\n", "37UOKACD"}, {"{\"k\": 'v'} \xc3\xa9\x7f\x01", "7U6CVN4P"}};
  for (const auto& [content, id] : ids) {
    home.write("a", content);
    CHECK(ids_in("AuthFile") == id);
    CHECK(publish().globals.at(0).secrets.at(id) == content);
  }

  home.write(
      "a",
      "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQCn5RsBchI7AM+xdz/9PK4o4fPcv362MTm1D5wICTKgJQ8cK1ZW49BwQeeE9Wv/"
      "CqrmcLDTRR37DEgddf2P7Kbg2+0YhOeTNT4UFWytOwA+zwyZJYqAyxkkSWAXOsJ641OfTe9ukteVzgF6GeqzPhpkQalN6qrj"
      "Cxa/YIUVzGzSRw== pilot\n");
  entries.clear();
  offer("A", "key_pair");
  take_over("{type: key_pair, public_key: a, private_key: KEY, pilot_proxy: KEY, remote_username: u}");
  CHECK(ids_in("PublicKey") == "ZI64RWHT");
}

TEST_CASE_FIXTURE(TakeoverFixture, "in 3.11's scheme a proxy's id follows its first certificate") {
  // Its subject has a comma, a plus, an e-mail address and a letter outside ASCII.
  home.write("a", R"(-----BEGIN CERTIFICATE-----
MIIBxjCCAW2gAwIBAgIBATAKBggqhkjOPQQDAjBtMRMwEQYKCZImiZPyLGQBGRYD
b3JnMRUwEwYDVQQKDAxFeGFtcGxlLCBJbmMxHDAaBgkqhkiG9w0BCQEWDWFAZXhh
bXBsZS5vcmcxETAPBgNVBAMMCHBpbMO2dCsxMQ4wDAYDVQQDDAUxMjM0NTAeFw0y
MDAxMDEwMDAwMDBaFw00NTAxMDEwMDAwMDBaMG0xEzARBgoJkiaJk/IsZAEZFgNv
cmcxFTATBgNVBAoMDEV4YW1wbGUsIEluYzEcMBoGCSqGSIb3DQEJARYNYUBleGFt
cGxlLm9yZzERMA8GA1UEAwwIcGlsw7Z0KzExDjAMBgNVBAMMBTEyMzQ1MFkwEwYH
KoZIzj0CAQYIKoZIzj0DAQcDQgAENbWSAf2GYrnasI8c6ecrdMIsFllkliQhwETg
tEtEwbuRdINkY+jf1yNXZTijywMOc/5/aXoebJ8uGKrWNFyGJzAKBggqhkjOPQQD
AgNHADBEAiBWtPwoLZ6Yezr05keo9TmERd+S2kmfOnhfAX7QbEWPUQIgB1jgIm8C
IcJh5VrFfFJkyG7m1pHwh5IwIGiAgD5GVbs=
-----END CERTIFICATE-----
)" + TestKey::ec().certificate("pilot", now - 60, now + 86400));
  offer("A", "grid_proxy");
  take_over("{type: grid_proxy, file: a}");
  CHECK(ids_in("SubmitProxy") == "3EVU7C7Y");
}

TEST_CASE_FIXTURE(CredentialsFixture, "credential_ids takes two values, quoted or not") {
  CHECK(load("credential_ids: 3.10").config->credential_ids == config::CredentialIds::v3_10);
  CHECK(load("credential_ids: '3.11'").config->credential_ids == config::CredentialIds::v3_11);
  CHECK(load("credential_ids: 3.1").errors.at(0) == Says{"(valid: 3.10, 3.11)"});
}

}  // namespace
}  // namespace glidepath::testing
