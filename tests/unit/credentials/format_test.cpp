#include "base/crypto.hpp"
#include "fixture.hpp"
#include "publish/credentials/pickle.hpp"

namespace glidepath::testing {
namespace {

using namespace std::string_literals;
using credentials::id_of;

Ad running(const std::string& version) { return {{"GlideinWMSVersion", "glideinWMS " + version}}; }

/// How a pickle holds a text attribute.
std::string field(std::string_view name, std::string_view value) {
  return pickle::text(name).code + pickle::text(value).code;
}

struct FormatFixture : CredentialsFixture {
  FormatFixture() {
    top_keys = "credential_ids: 3.11";
    put_token("a");
  }

  /// The one request for an entry of a Factory of this version.
  Publication publish_to(const std::string& version, const std::string& method = "scitoken") {
    entries.clear();
    offer("A", method, running(version));
    return publish();
  }

  bool pickles_for(const std::string& version, const std::string& method = "scitoken") {
    return publish_to(version, method).requests.at(0).secrets.contains("AuthSet");
  }
};

TEST_CASE("a pickle has the bytes that Python reads") {
  using namespace pickle;
  const auto object = instance(
      {"m", "C"}, {{"a", pair(member({"m", "E"}, "x"), none())}, {"b", set({zero(), bytes("\0\xff"s)})}});
  CHECK(crypto::hex(dump(object)) ==
        "8003636d0a430a29817d28"
        "580100000061636d0a450a58010000007885524e86"
        "580100000062636275696c74696e730a7365740a5d284b00420200000000ff658552"
        "75622e");
  CHECK(crypto::hex(bytes(std::string(0x10203, 'x')).code.substr(0, 5)) == "4203020100");
}

TEST_CASE_FIXTURE(FormatFixture, "only a Factory that is known to be 3.11 gets a pickle") {
  configure("{type: scitoken, file: a}");
  for (const auto* version : {"v3.11.3-1.osg ", "v3_11_0 PATCHED", "3.12.1", "4.0"})
    CHECK(pickles_for(version));
  for (const auto* version : {"v3.10.17-1.osg", "v3_9_11"}) CHECK_FALSE(pickles_for(version));

  factory_keys = ", request_format: 3.11";
  configure("{type: scitoken, file: a}");
  CHECK(pickles_for("UNKNOWN"));
  CHECK_FALSE(pickles_for("v3.10.17-1.osg"));
}

TEST_CASE_FIXTURE(FormatFixture, "a 3.11 Factory gets its own format, whatever the file says or leaves out") {
  put_proxy("proxy");
  for (const auto* ids : {"", "credential_ids: 3.10", "credential_ids: 3.11"}) {
    for (const auto* format : {"", ", request_format: 3.10", ", request_format: 3.11"}) {
      for (const auto* method : {"scitoken", "grid_proxy", "scitoken,grid_proxy"}) {
        top_keys = ids;
        factory_keys = format;
        configure("{type: grid_proxy, file: proxy}, {type: scitoken, file: a}");
        const auto sent = publish_to("3.11.3", method);
        REQUIRE(sent.requests.size() == 1);
        CHECK(sent.requests[0].ad.text("Name").starts_with(id_of("arequestgridfrontendscitoken")));
        CHECK(sent.requests[0].secrets.contains("AuthSet"));
        CHECK_FALSE(sent.requests[0].secrets.contains("frontend_scitoken"));
        CHECK(sent.globals.at(0).secrets.at("NumberOfCredentials") == "0");
        CHECK(sent.warnings == "");
      }
    }
  }
}

TEST_CASE_FIXTURE(FormatFixture, "a Factory of unknown version gets no token until request_format is set") {
  configure("{type: scitoken, file: a}");
  for (const auto* version : {"UNKNOWN", "20270101", "master-3.11", ""}) {
    const auto sent = publish_to(version);
    CHECK(sent.requests.size() + sent.globals.size() == 0);
    CHECK(sent.skipped == Says{"set its request_format"});
  }
  factory_keys = ", request_format: 3.10";
  configure("{type: scitoken, file: a}");
  CHECK_FALSE(pickles_for("UNKNOWN"));
  CHECK(publish().warnings == "");

  factory_keys = "";
  put_proxy("proxy");
  configure("{type: grid_proxy, file: proxy}");
  CHECK_FALSE(pickles_for("UNKNOWN", "grid_proxy"));
}

TEST_CASE_FIXTURE(FormatFixture,
                  "the 3.11 format keeps the request's name, and the submit token from the pilot") {
  configure("{type: scitoken, file: a}");
  const auto old = publish_to("3.10.17").requests.at(0);
  const auto sent = publish_to("3.11.3");
  const auto& [ad, secrets, pilot_token] = sent.requests.at(0);
  CHECK(ad.text("Name") == old.ad.text("Name"));
  CHECK(secrets.size() == 6);
  CHECK(pilot_token == "");
  CHECK(secrets.at("RequestCredentials") == Says{token(3600, "a")});
  CHECK_FALSE(secrets.at("PayloadCredentials").contains(token(3600, "a")));
  CHECK(secrets.at("PayloadCredentials") == Says{"IdToken"});
  CHECK(sent.globals.at(0).secrets.at("NumberOfCredentials") == "0");
  CHECK(sent.warnings == "");
}

TEST_CASE_FIXTURE(FormatFixture, "each token has a file of its own at the Factory, and keeps it") {
  put_token("a", 100);
  put_token("b");
  configure("{type: scitoken, file: a}, {type: scitoken, file: b}");
  const auto pickled = [&](std::size_t request) {
    return publish_to("3.11.3").requests.at(request).secrets.at("RequestCredentials");
  };
  CHECK(pickled(0) == Says{field("path", "A")});
  CHECK(pickled(0) == Says{pickle::text("vo.main").code});
  CHECK(pickled(1) == Says{field("path", "A." + id_of("b"))});
  now += 100;
  CHECK(pickled(0) == Says{field("path", "A." + id_of("b"))});

  entries.clear();
  offer(std::string(250, 'A'), "scitoken", running("3.11.3"));
  CHECK(publish().skipped == Says{"a Factory could not store"});
}

TEST_CASE_FIXTURE(FormatFixture, "at a proxy entry of a 3.11 Factory, the token goes last and gives the id") {
  const auto proxy = put_proxy("proxy");
  const auto submit = [&] { return publish_to("3.11.3", "grid_proxy").requests.at(0).secrets; };
  configure("{type: scitoken, file: a}");
  CHECK(submit().contains("AuthSet"));
  CHECK(publish().warnings == "");

  configure("{type: scitoken, file: a}, {type: grid_proxy, file: proxy}");
  auto both = submit().at("RequestCredentials");
  REQUIRE(both == Says{token(3600, "a")});
  CHECK(both.find(proxy) < both.find(token(3600, "a")));
  CHECK(submit().at("AuthSet") == Says{"x509_cert"});
  CHECK_FALSE(submit().at("PayloadCredentials").contains(proxy));
  CHECK(publish().sizes() == "10/35");

  SUBCASE("a second proxy has an id of its own") {
    now += 1;
    put_proxy("second");
    configure("{type: scitoken, file: a}, {type: grid_proxy, file: proxy}, {type: grid_proxy, file: second}");
    const auto sent = publish();
    REQUIRE(sent.sizes() == "5/17 5/18");
    CHECK(sent.requests[0].ad["Name"] != sent.requests[1].ad["Name"]);
  }
  SUBCASE("the old format would hand on the token that the Factory still has") {
    home.write("a", "");
    CHECK(submit().contains("AuthSet"));
    CHECK(submit().contains("SubmitProxy"));
  }
  SUBCASE("a group with no token keeps its ids") {
    configure("{type: grid_proxy, file: proxy}");
    CHECK_FALSE(submit().contains("AuthSet"));
  }
}

TEST_CASE_FIXTURE(FormatFixture,
                  "an entry with project_id at a 3.11 Factory gets only a token that jobs may read") {
  put_proxy("proxy");
  const auto open = put_token("open");
  const std::string guarded = "{type: scitoken, file: a}, {type: grid_proxy, file: proxy}";
  top_keys = "credential_parameters: {project_id: p}";
  configure(guarded);
  CHECK(credentials::foreseen_refusals(*config).at(0) == Says{"a has a project_id"});
  CHECK_FALSE(pickles_for("3.10.17", "scitoken+project_id"));
  for (const auto* method : {"scitoken+project_id", "grid_proxy+project_id"}) {
    const auto sent = publish_to("3.11.3", method);
    CHECK(sent.requests.size() + sent.globals.size() == 0);
    CHECK(sent.skipped == Says{"readable_by_jobs: true"});
  }

  configure(guarded + ", {type: scitoken, file: open, readable_by_jobs: true}");
  const auto sent = publish_to("3.11.3", "scitoken+project_id");
  REQUIRE(sent.sizes() == "10/35");
  CHECK(sent.requests[0].secrets.at("frontend_scitoken") == open);
  CHECK(sent.globals.at(0).secrets.at("NumberOfCredentials") == "1");
  CHECK(sent.warnings == "");
}

TEST_CASE_FIXTURE(FormatFixture, "a token that jobs may read draws a warning if it is worth stealing") {
  configure("{type: scitoken, file: a, readable_by_jobs: true}");
  CHECK(pickles_for("3.11.3"));
  CHECK_FALSE(pickles_for("UNKNOWN"));
  CHECK(publish().warnings == "");

  factory_keys = ", request_format: 3.10";
  configure("{type: scitoken, file: a, readable_by_jobs: true}");
  CHECK_FALSE(pickles_for("3.11.3"));
  put_token("a", 86400);
  CHECK(publish_to("3.10.17").warnings == "");
  CHECK(publish_to("3.11.3").warnings == Says{"the token is long-lived"});
  for (const auto* claims : {"", R"("aud":"ANY",)", R"("aud":["ce","https://wlcg.cern.ch/jwt/v1/any"],)"}) {
    home.write("a", token_with(fmt::format(R"({}"exp":{})", claims, now + 3600)));
    CHECK(publish_to("3.11.3").warnings == Says{"the token is good for any audience"});
  }
}

TEST_CASE_FIXTURE(FormatFixture, "payloads go to the pilots of their trust domain, and never submit") {
  const auto data = put_token("data", 100);
  const auto proxy = put_proxy("proxy");
  const auto elsewhere = put_token("elsewhere");
  home.write("my note", "a secret");
  configure(R"({type: scitoken, purpose: payload, label: osdf, file: data}, {type: scitoken, file: a},
               {type: grid_proxy, purpose: payload, file: proxy}, {type: auth_file, purpose: payload, file: my note},
               {type: scitoken, purpose: payload, file: elsewhere, trust_domain: cloud})");
  const auto sent = publish_to("3.11.3");
  REQUIRE(sent.requests.size() == 1);
  const auto& payloads = sent.requests[0].secrets.at("PayloadCredentials");
  for (const auto& part : {data, proxy, "a secret"s, pickle::text("osdf").code,
                           field("path", "vo.main_A_" + id_of("my note") + "_my_note")})
    CHECK(payloads == Says{part});
  CHECK_FALSE(payloads.contains(elsewhere));
  CHECK(sent.problems == "");

  const auto old = publish_to("3.10.17");
  CHECK(old.requests.at(0).secrets.at("frontend_scitoken") == token(3600, "a"));
  CHECK(old.globals.at(0).secrets.at("NumberOfCredentials") == "1");
  CHECK(old.warnings == Says{"lack our payload credentials"});

  now += 100;
  const auto later = publish_to("3.11.3");
  CHECK_FALSE(later.requests.at(0).secrets.at("PayloadCredentials").contains(data));
  CHECK(later.problems == Says{"data expired"});
}

}  // namespace
}  // namespace glidepath::testing
