#include <fmt/ranges.h>

#include "fixture.hpp"

namespace glidepath::testing {
namespace {

std::string joined(const std::vector<std::string>& lines) { return fmt::to_string(fmt::join(lines, "\n")); }

TEST_CASE_FIXTURE(CredentialsFixture, "a mistake in a credential is named") {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"type: scitoken", "exactly one of file, command and mint"},
      {"type: scitoken, file: a, command: b", "exactly one of file, command and mint"},
      {"type: scitoken, command: get", "credentials[0].name: is required"},
      {"type: scitoken, name: n, command: get --now", "is not given to a shell"},
      {"type: scitoken, name: n, command: []", "needs a program"},
      {"type: scitoken, name: n, command: get, renew: {command: get}", "renew: unknown key"},
      {"type: scitoken, name: n, mint: {signing_key: k, key_id: 1, issuer: 'http://vo'}",
       "must start with https://"},
      {"type: scitoken, name: n, mint: {signing_key: k, issuer: 'https://vo'}", "key_id: is required"},
      {"type: grid_proxy, file: a, renew: {before: 1h}", "renew.command: is required"},
      {"type: grid_proxy, file: a, pilot_proxy: b", "pilot_proxy: unknown key"},
      {"type: key_pair, public_key: a", "private_key: is required"},
      {"type: scitoken, file: a, purpose: paylod", "did you mean 'payload'"},
      {"type: scitoken, file: a, label: data", "only a credential with `purpose: payload`"},
      {"type: key_pair, purpose: payload, public_key: a, private_key: b", "a payload is one file"},
      {"type: scitoken, purpose: payload, name: n, mint: {signing_key: k, key_id: 1, issuer: 'https://vo'}",
       "which jobs must not get"},
      {"type: gridproxy, file: a", "did you mean 'grid_proxy'"},
      {"type: scitoken, file: a, project_id: ''", "must be one line"},
      {"type: scitoken, file: a, project_id: x, ProjectId: y", "is already set as project_id"},
  };
  for (const auto& [keys, message] : mistakes)
    CHECK(joined(load("credentials: [{" + keys + "}]").errors) == Says{message});
}

TEST_CASE_FIXTURE(CredentialsFixture,
                  "a group's credentials come first, and hide the same ones of the top level") {
  const auto loaded =
      load("credentials: [{type: scitoken, file: a}, {type: scitoken, file: b}, {type: scitoken, file: ./a}]",
           "credentials: [{type: scitoken, file: b, security_class: own}]");
  const auto& credentials = loaded.config->groups.at(0).credentials;
  REQUIRE(credentials.size() == 2);
  CHECK(credentials[0].security_class == "own");
  CHECK(credentials[1].name == "a");
  CHECK(joined(loaded.warnings) == Says{"credentials[2]: has no effect"});
}

TEST_CASE_FIXTURE(CredentialsFixture, "a pilot proxy that a Factory would miss draws a warning") {
  CHECK(joined(load("credentials: [{type: auth_file, file: a}]").warnings) ==
        Says{"pilot_proxy: is not set"});
  const auto shared = load("credentials: [{type: auth_file, file: a, pilot_proxy: p}]",
                           "credentials: [{type: auth_file, file: b, pilot_proxy: p, security_class: own}]");
  CHECK(joined(shared.warnings) == Says{"to one security class only"});
}

TEST_CASE_FIXTURE(CredentialsFixture, "no part of a credential can be staged") {
  const std::string credentials = R"(credentials:
- {type: grid_proxy, file: proxy}
- {type: auth_file, file: auth, pilot_proxy: pilot}
- {type: key_pair, public_key: public, private_key: private}
- {type: username_password, username_file: user, password_file: password}
- {type: scitoken, name: n, mint: {signing_key: signing, passphrase_file: phrase, key_id: 1, issuer: "https://vo"}})";
  const auto stage = [&](const std::string& file) {
    home.write(file, "content");
    return joined(load(credentials, "files: [{path: " + file + "}]").errors);
  };
  CHECK(stage("harmless") == "");
  for (const auto* file :
       {"proxy", "auth", "pilot", "public", "private", "user", "password", "signing", "phrase"})
    CHECK(stage(file) == Says{"comes from a credential"});
}

}  // namespace
}  // namespace glidepath::testing
