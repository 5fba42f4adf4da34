#include "fixture.hpp"
#include "publish/request_split.hpp"

namespace glidepath::testing {
namespace {

using namespace std::string_literals;
using credentials::id_of;
using Secrets = std::map<std::string, std::string>;

constexpr auto three_tokens =
    "{type: scitoken, file: a}, {type: scitoken, file: b}, {type: scitoken, file: c}";
constexpr auto minting =
    "{type: scitoken, name: site, mint: {signing_key: key, key_id: k1, issuer: 'https://vo'}}";

TEST_CASE_FIXTURE(CredentialsFixture, "a Factory gets only the credentials that its entries use") {
  const auto token = put_token("a");
  put_token("b");
  configure("{type: scitoken, file: b, trust_domain: cloud}, {type: scitoken, file: a}");
  offer("A", "scitoken");
  offer("B", "scitoken", {{"GLIDEIN_TrustDomain", "Grid"s}});
  const auto sent = publish();
  const auto id = id_of("a");
  REQUIRE(sent.requests.size() == 1);
  CHECK(sent.requests[0].secrets == Secrets{{"SecurityName", "vo"},
                                            {"SecurityClass", "frontend"},
                                            {"ScitokenId", id},
                                            {"frontend_scitoken", token}});
  CHECK(sent.globals.at(0).secrets == Secrets{{"SecurityName", "vo"},
                                              {"NumberOfCredentials", "1"},
                                              {id, token},
                                              {"SecurityClass" + id, "frontend"}});
  CHECK(sent.skipped == "no credential fits its trust domain 'Grid' and method 'scitoken'");
  CHECK(sent.warnings == "");

  entries.erase(entries.begin());
  CHECK(publish().globals.empty());
}

TEST_CASE_FIXTURE(CredentialsFixture, "an unusable token leaves the entry without a request, and says why") {
  configure("{type: scitoken, file: a}");
  offer("A", "scitoken");
  CHECK(publish().skipped == Says{"No such file"});
  const std::vector<std::pair<std::string, std::string>> faults{
      {"\n", "is empty"},
      {"hunter2", "does not hold a token"},
      {token(0), "expired at 2027-01-15T08:00:00Z"},
      {token_with(fmt::format(R"("nbf":{})", now + 1)), "is not valid before"}};
  for (const auto& [content, why] : faults) {
    home.write("a", content);
    const auto sent = publish();
    CHECK(sent.requests.empty());
    CHECK(sent.skipped == Says{why});
    CHECK(sent.problems == sent.skipped);
  }
  const auto rotated = put_token("a");
  CHECK(publish().requests.at(0).secrets.at("frontend_scitoken") == rotated);
}

TEST_CASE_FIXTURE(CredentialsFixture, "a pilot token goes with the request, or there is no request") {
  put_token("a");
  configure("{type: scitoken, file: a}");
  offer("A", "scitoken", {{"GLIDEIN_Site", "Site"s}, {"GlideinParamCONDOR_VERSION", "default"s}});
  offer("B", "scitoken", {{"GLIDEIN_Site", "condor"s}, {"GlideinParamCONDOR_VERSION", "default"s}});
  const auto sent = publish();
  REQUIRE(sent.requests.size() == 1);
  CHECK(token_part(sent.requests[0].pilot_token, 1) == Says{R"("sub":"Site@)"});
  CHECK(sent.skipped == Says{"cannot be the subject"});
  std::filesystem::remove(home.path() / "KEY");
  CHECK(publish().requests.empty());
}

TEST_CASE_FIXTURE(CredentialsFixture, "a pilot token is kept for under an hour, unless its key changes") {
  put_token("a", 86400);
  configure("{type: scitoken, file: a}");
  offer("A", "scitoken");
  const auto token = [&] { return publish().requests.at(0).pilot_token; };
  const auto first = token();
  now += 1799;
  CHECK(token() == first);
  now += 1801;
  const auto second = token();
  CHECK(second != first);
  home.write("KEY", "another key");
  CHECK(token() != second);
}

TEST_CASE_FIXTURE(CredentialsFixture, "every entry's pilots get a token, whatever its site is called") {
  put_token("a");
  configure("{type: scitoken, file: a}");
  const auto claims = [&](const Ad& attributes) {
    entries.clear();
    offer("A", "scitoken", attributes);
    return token_part(publish().requests.at(0).pilot_token, 1);
  };
  CHECK(claims({{"GLIDEIN_Site", "East - Lab 2"s}}) == Says{R"("sub":"East_-_Lab_2@)"});
  CHECK(claims({{"GLIDEIN_Site", "root@cm,x/*"s}}) == Says{R"("sub":"root_cm_x__@)"});
  CHECK(claims({{"GLIDEIN_Site", " "s}}) == Says{R"("sub":"A@)"});
  CHECK(claims({}) == Says{R"("sub":"A@)"});
  offer("B", "scitoken", {{"GLIDEIN_Site", "condor pool"s}});
  CHECK(publish().skipped == Says{"would pass for a daemon"});
}

TEST_CASE_FIXTURE(CredentialsFixture, "a site with a signing key of its own gets tokens from that key") {
  put_token("a");
  pool_keys = ", site_signing_keys: sites";
  configure("{type: scitoken, file: a}");
  CHECK(publish().warnings == Says{"sites is no folder"});
  std::filesystem::create_directory(home.path() / "sites");
  for (const auto* file : {"sites/East_Lab", "sites/POOL", "outside"}) home.write(file, "another key");
  const auto key_at = [&](const std::string& site) {
    entries.clear();
    offer("A", "scitoken", {{"GLIDEIN_Site", site}});
    const auto sent = publish();
    return sent.requests.empty() ? sent.skipped : token_part(sent.requests[0].pilot_token, 0);
  };
  CHECK(key_at("East Lab") == Says{R"("kid":"East_Lab")"});
  for (const auto* site : {"West", "POOL", "../outside", ".."}) CHECK(key_at(site) == Says{R"("kid":"KEY")"});
  home.write("sites/West", "");
  CHECK(key_at("West") == Says{"sites/West is empty"});
}

TEST_CASE_FIXTURE(CredentialsFixture, "a token file is read as people save it, or the cause is named") {
  configure("{type: scitoken, file: a}");
  offer("A", "scitoken");
  const auto good = token(3600);
  const auto outcome = [&](const std::string& content) {
    home.write("a", content);
    const auto sent = publish();
    return sent.requests.empty() ? sent.skipped : sent.requests[0].secrets.at("frontend_scitoken");
  };
  for (const auto& content :
       {"\xef\xbb\xbf" + good + "\r\n", "# for the CEs\r" + good, "\n " + good + "\n#\n"})
    CHECK(outcome(content) == good);
  CHECK(outcome(good.substr(0, 40) + '\n' + good.substr(40)) == Says{"put one token on one line"});
  CHECK(outcome(good + '\n' + good) == Says{"put one token on one line"});
  CHECK(outcome("\xff\xfe"
                "e\0y\0"s) == Says{"UTF-16"});
  // A Factory's parser would raise on each of these.
  for (const auto& content : {"c2ln" + good.substr(good.find('.')), good + "A", good + '.'})
    CHECK(outcome(content) == Says{"three parts of base64url"});
}

TEST_CASE_FIXTURE(CredentialsFixture, "each request's margin covers what the other credentials ask for") {
  for (const auto* file : {"a", "b", "c"}) put_token(file);
  offer("A", "scitoken");
  removal.margin = 2;
  const auto margins = [&](const std::string& sharing) {
    configure(three_tokens, "credential_sharing: " + sharing);
    std::vector<Count> found;
    for (const auto& request : publish().requests)
      found.push_back(request.ad["ReqRemoveExcessMargin"].integer().value());
    return found;
  };
  CHECK(margins("split") == std::vector<Count>{9, 8, 9});  // Beside idle shares of 3, 4 and 3.
  CHECK(margins("each") == std::vector<Count>{22, 22, 22});
  CHECK(margins("first") == std::vector<Count>{2});
  removal = {.level = Removal::idle, .margin = 0, .cause = Proposal::Cause::drain};
  CHECK(margins("split") == std::vector<Count>{0, 0, 0});
}

TEST_CASE_FIXTURE(CredentialsFixture, "several credentials share a request, and an expired one gives way") {
  const auto first = put_token("a", 100);
  const auto second = put_token("b");
  put_token("c");
  offer("A", "scitoken");
  const auto sizes = [&](const std::string& sharing, const std::string& id, const std::string& token) {
    configure(three_tokens, "credential_sharing: " + sharing);
    const auto sent = publish();
    CHECK(sent.requests.at(0).secrets.at("ScitokenId") == id);
    for (const auto& request : sent.requests) CHECK(request.secrets.at("frontend_scitoken") == token);
    return sent.sizes();
  };
  CHECK(sizes("split", id_of("a"), first) == "3/11 4/12 3/12");
  CHECK(sizes("first", id_of("a"), first) == "10/35");
  CHECK(sizes("each", id_of("a"), first) == "10/35 10/35 10/35");
  now += 100;
  CHECK(sizes("split", id_of("b"), second) == "5/17 5/18");
  CHECK(sizes("first", id_of("b"), second) == "10/35");
}

TEST_CASE("a split loses nothing to the credentials' maximums") {
  constexpr auto split = config::CredentialPolicy::Sharing::split;
  for (std::vector<publish::Sharer> sharers(1); sharers.size() < 6;
       sharers.push_back({.slots = std::ssize(sharers) % 3})) {
    for (Count idle = 0; idle < 14; ++idle) {
      for (Count max = 0; max < 14; ++max) {
        publish::RequestShare sum;
        for (const auto& share : publish::share_out({idle, max}, sharers, split)) {
          REQUIRE(share.idle <= share.max);
          sum = {sum.idle + share.idle, sum.max + share.max};
        }
        REQUIRE(sum == publish::RequestShare{std::min(idle, max), max});
      }
    }
  }
  const std::vector<publish::Sharer> one_is_full{{.slots = 5}, {.slots = 2}};
  CHECK(publish::share_out({1, 10}, one_is_full, split) ==
        std::vector<publish::RequestShare>{{0, 5}, {1, 5}});
}

TEST_CASE("under a tier's cap, the credentials' parts cannot bring more pilots than the maximum") {
  for (Count in_pool = 0; in_pool < 4; ++in_pool) {
    for (Count queued = 0; queued < 25; ++queued) {
      for (Count max = 1; max < 14; ++max) {
        const std::vector<publish::Sharer> sharers{
            {.pilots = in_pool}, {}, {.takes_share = false, .pilots = 1}};
        const std::array has{in_pool + queued / 5, queued % 5, Count{1}};
        const auto present = has[0] + has[1] + has[2];
        publish::RequestShare sum;
        Count submitted = 0;
        for (const auto& [share, its] :
             std::views::zip(publish::share_out_capped({3, max}, sharers, present), has)) {
          REQUIRE(share.idle <= share.max);
          sum = {sum.idle + share.idle, sum.max + share.max};
          if (share.idle > 0) submitted += std::max<Count>(share.max - its, 0);
        }
        REQUIRE((sum.idle <= 3 && sum.max <= max && present + submitted <= std::max(max, present)));
        if (queued == 0 && max > present) REQUIRE(submitted == max - present);
      }
    }
  }
  const std::vector<publish::Sharer> alone{{.pilots = 2}};
  // The four that are not in the pool may be queued under an earlier id.
  CHECK(publish::share_out_capped({3, 10}, alone, 6) == std::vector<publish::RequestShare>{{3, 6}});
}

TEST_CASE_FIXTURE(CredentialsFixture, "a proxy keeps its owner's id through a renewal") {
  configure("{type: grid_proxy, file: proxy}", "credential_parameters: {vm_id: ami}");
  offer("A", "grid_proxy");
  const auto id = id_of("proxy/CN=pilot");
  for (int renewal = 0; renewal < 2; ++renewal, now += 3600) {
    const auto chain = put_proxy("proxy");
    const auto sent = publish();
    CHECK(sent.requests.at(0).secrets ==
          Secrets{{"SecurityName", "vo"}, {"SecurityClass", "frontend"}, {"SubmitProxy", id}});
    CHECK(sent.requests.at(0).ad.text("Name") == id_of("proxy") + "_A@v1@f@vo.main");
    CHECK(sent.globals.at(0).secrets.at(id) == chain);
  }
  now += 86400;
  CHECK(publish().skipped == Says{"proxy expired at"});
  const auto chain = put_proxy("proxy");
  home.write("proxy", chain.substr(0, chain.find("CERTIFICATE", chain.find("END PRIVATE")) + 100));
  CHECK(publish().skipped == Says{"does not hold an X.509 proxy"});
}

TEST_CASE_FIXTURE(CredentialsFixture,
                  "at an entry that asks for a proxy, a token accompanies one or stands in") {
  const auto token = put_token("a", 200'000);
  put_proxy("proxy");
  configure("{type: scitoken, file: a}, {type: grid_proxy, file: proxy}");
  offer("A", "grid_proxy");
  CHECK(publish().sizes() == "0/0 10/35");
  CHECK(publish().requests.at(1).secrets.at("frontend_scitoken") == token);

  configure("{type: scitoken, file: a}, {type: grid_proxy, file: proxy}", "credential_sharing: first");
  CHECK(publish().sizes() == "10/35");
  CHECK(publish().requests.at(0).secrets.contains("SubmitProxy"));

  now += 86400;
  CHECK(publish().sizes() == "10/35");
  CHECK(publish().warnings == Says{"CONTINUE_IF_NO_PROXY"});
  configure("{type: scitoken, file: a}", "attrs: {CONTINUE_IF_NO_PROXY: 'True'}");
  CHECK(publish().warnings == "");
}

TEST_CASE_FIXTURE(CredentialsFixture, "pairs and auth files are sent by id, with the pilot's proxy") {
  const auto proxy = put_proxy("pilot");
  for (const auto* file : {"public", "private", "user", "password", "auth"})
    home.write(file, file + " text\n"s);
  configure(
      R"({type: key_pair, public_key: public, private_key: private, pilot_proxy: pilot, vm_id: ami, VMType: m5},
               {type: username_password, username_file: user, password_file: password, pilot_proxy: pilot},
               {type: auth_file, file: auth, pilot_proxy: pilot})");
  offer("A", "key_pair+vm_id+vm_type", {{"GLIDEIN_GridType", "ec2"s}});
  offer("B", "username_password");
  offer("C", "auth_file");
  offer("D", "key_pair");
  const auto sent = publish();
  const auto with = [](Secrets own) {
    own.insert({{"SecurityName", "vo"}, {"SecurityClass", "frontend"}, {"GlideinProxy", id_of("pilot")}});
    return own;
  };
  REQUIRE(sent.requests.size() == 3);
  CHECK(sent.requests[0].secrets == with({{"PublicKey", id_of("public")},
                                          {"PrivateKey", id_of("private")},
                                          {"VMId", "ami"},
                                          {"VMType", "m5"}}));
  CHECK(sent.requests[1].secrets == with({{"Username", id_of("user")}, {"Password", id_of("password")}}));
  CHECK(sent.requests[2].secrets == with({{"AuthFile", id_of("auth")}}));
  CHECK(sent.skipped == "it asks for 'remote_username', which credential public lacks");
  const auto& files = sent.globals.at(0).secrets;
  CHECK(files.at("NumberOfCredentials") == "6");
  CHECK(files.at(id_of("password")) == "password text\n");
  CHECK(files.at(id_of("pilot")) == proxy);

  now += 86400;
  CHECK(publish().requests.empty());
  home.write("pilot", "unused");
  CHECK(publish().requests.size() == 3);
}

TEST_CASE_FIXTURE(CredentialsFixture, "a method's words are joined by and and or") {
  put_token("a");
  put_proxy("proxy");
  const auto outcome = [&](const std::string& method) {
    entries.clear();
    offer("A", method);
    const auto sent = publish();
    return sent.requests.empty() ? sent.skipped : "project " + sent.requests[0].secrets.at("ProjectId");
  };
  configure("{type: scitoken, file: a}", "credential_parameters: {ProjectId: TG-007 é}");
  for (const auto* method :
       {"scitoken", "scitoken+project_id", "scitoken;ProjectId", "projectid;scitoken", "grid_proxy,scitoken",
        "x509_cert,scitoken;vm_id,project_id", "grid_proxy+project_id", "scitoken;any"}) {
    CHECK(outcome(method) == "project TG-007 é");
  }
  CHECK(outcome("scitoken;VMId") == "it asks for 'VMId', which credential a lacks");
  CHECK(outcome("scitoken+key_pair") == Says{"asks for 'key_pair'"});
  CHECK(outcome("key_pair") == Says{"no credential fits"});
  for (const auto* method : {"any", "x509_cert", "cert_pair", ""})
    CHECK(outcome(method) == Says{"names no type"});

  configure("{type: grid_proxy, file: proxy, project_id: 007}", "credential_parameters: {project_id: other}");
  CHECK(outcome("grid_proxy;project_id") == "project 007");
  CHECK(outcome("scitoken,grid_proxy") == Says{"a Factory takes only scitoken"});
}

TEST_CASE_FIXTURE(CredentialsFixture, "each entry gets a token of its own, kept until it nears expiry") {
  home.write("key", TestKey::rsa().private_pem());
  configure(minting);
  offer("A", "scitoken");
  offer("B", "scitoken");
  offer("C", "scitoken", {{"GLIDEIN_Gatekeeper", " "s}});
  offer("D", "scitoken", {{"GLIDEIN_Gatekeeper", "ce ANY"s}});
  const auto token_at = [&](std::size_t entry) {
    return publish().requests.at(entry).secrets.at("frontend_scitoken");
  };
  const auto first = token_at(0);
  CHECK(TestKey::rsa().has_signed(first));
  CHECK(token_part(first, 0) == R"({"alg":"RS256","kid":"k1","typ":"JWT"})");
  CHECK(token_part(first, 1) ==
        Says{R"("iss":"https://vo","sub":"vofrontend-A","aud":"A.example.org:9619")"});
  CHECK(token_part(first, 1) == Says{fmt::format(R"("exp":{})", now + 3600)});
  CHECK(token_part(token_at(1), 1) == Says{R"("aud":"B.example.org:9619")"});
  const auto sent = publish();
  CHECK(sent.requests.size() == 2);
  CHECK(sent.skipped == Says{"no GLIDEIN_Gatekeeper"});
  CHECK(sent.requests.at(0).secrets.at("ScitokenId") == id_of("site"));
  CHECK(sent.globals.at(0).secrets == Secrets{{"SecurityName", "vo"}, {"NumberOfCredentials", "0"}});

  now += 2399;
  CHECK(token_at(0) == first);
  now += 1;
  CHECK(token_at(0) != first);

  home.write("key", TestKey::ec().private_pem());
  CHECK(token_part(token_at(0), 0) == Says{"ES256"});
  CHECK(TestKey::ec().has_signed(token_at(0)));
}

TEST_CASE_FIXTURE(CredentialsFixture,
                  "a signing key must be one that sites accept, and may have a passphrase") {
  configure(minting);
  home.write("key", TestKey::ed25519().private_pem());
  CHECK(publish().problems == Says{"is neither RSA"});
  home.write("key", TestKey::ec().private_pem("open sesame"));
  CHECK(publish().problems == Says{"needs another passphrase_file"});
  home.write("phrase", "open sesame\n");
  configure(
      "{type: scitoken, name: n, mint: {signing_key: key, passphrase_file: phrase, key_id: 1, issuer: "
      "'https://vo'}}");
  CHECK(publish().problems == "");
}

TEST_CASE_FIXTURE(CredentialsFixture, "a warning comes before expiry") {
  put_token("a", 86400);
  configure("{type: scitoken, file: a}");
  now += 86400 * 3 / 4 - 1;
  CHECK(publish().warnings == "");
  now += 1;
  CHECK(publish().warnings == Says{"/a expires at 2027-01-16T08:00:00Z"});
  CHECK(publish().problems == "");
  configure("{type: scitoken, file: a, warn_before: 1h}");
  CHECK(publish().warnings == "");
}

}  // namespace
}  // namespace glidepath::testing
