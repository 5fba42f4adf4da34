#include "publish/credentials/format_3_11.hpp"

#include <algorithm>

#include "base/jwt.hpp"
#include "base/text.hpp"
#include "publish/credentials/ids.hpp"
#include "publish/credentials/pickle.hpp"

namespace glidepath::credentials {
namespace {

using Type = config::Credential::Type;

/// A file system allows 255 bytes, of which a Factory needs some for its own prefix and endings.
constexpr std::size_t longest_file_name = 225;

/// The classes have moved between modules from release to release, but the package exports them in each.
pickle::Class upstream(std::string_view name) { return {"glideinwms.lib.credentials", name}; }

/// A credential object, which a Factory stores as `credential_<alias>_<file>.<ending of its class>`.
struct Stored {
  std::string_view class_name;
  std::string_view purpose;
  std::string alias;
  std::string file;
  std::string trust_domain;
  Secret content;
};

Stored stored_payload(const CredentialContent& payload, const Request311& request) {
  const auto& credential = *payload.credential;
  auto base_name = Path(credential.name).filename().string().substr(0, 64);
  std::ranges::replace_if(base_name, [](char c) { return !is_name({&c, 1}, ".-"); }, '_');
  const auto id = id_of(credential.name);
  const auto* const plain_class = credential.type == Type::grid_proxy ? "X509Cert" : "TextCredential";
  return {.class_name = credential.type == Type::scitoken ? "SciToken" : plain_class,
          .purpose = "payload",
          .alias = credential.label,
          .file = fmt::format("{}_{}_{}_{}", request.client, request.entry, id, base_name),
          // It goes only into the id. A Factory would keep just one of two tokens with the same subject.
          .trust_domain = id,
          .content = payload.content};
}

// The two tokens go to the files that the 3.10 format uses, `credential_<client>_<entry>.<ending>`. So no
// group or entry overwrites another's, and pilots from before a change of format keep getting fresh tokens.

Stored stored_for_submitting(const CredentialContent& submit, const Request311& request) {
  const auto& [credential, content] = submit;
  return {.class_name = credential->is_submit_token() ? "SciToken" : "X509Cert",
          .purpose = "request",
          .alias = request.client,
          .file = credential == request.first_token ? request.entry
                                                    : request.entry + '.' + id_of(credential->name),
          .trust_domain = credential->trust_domain,
          .content = content};
}

Stored stored_pilot_token(const Secret& token, const Request311& request) {
  return {.class_name = "IdToken",
          .purpose = "callback",
          .alias = request.client,
          .file = request.entry,
          .trust_domain = request.submit.back().credential->trust_domain,
          .content = token};
}

Result<Secret> pickled(const std::vector<Stored>& credentials, const std::string& security_class) {
  using namespace pickle;
  std::vector<Object> objects;
  for (const auto& [class_name, purpose, alias, file, trust_domain, content] : credentials) {
    if (!is_name(alias + file, "._-") || alias.size() + file.size() > longest_file_name)
      return fail("a Factory could not store a credential as {}_{}", alias, file);
    if (content.reveal().empty() || (class_name.ends_with("Token") && !validity_of(content.reveal())))
      return fail("a Factory could not read the {} credential", purpose);
    objects.push_back(
        instance(upstream(class_name),
                 {{"_string", bytes(content.reveal())},
                  {"path", text(file)},
                  {"_purpose", pair(member(upstream("CredentialPurpose"), purpose), text(alias))},
                  {"trust_domain", text(trust_domain)},
                  {"security_class", text(security_class)},
                  {"creation_script", none()},
                  {"minimum_lifetime", zero()}}));
  }
  return Secret(dump(list(objects)));
}

}  // namespace

Result<std::map<std::string, Secret>> encode_3_11(const Request311& request,
                                                  const std::string& security_class) {
  std::vector<Stored> for_pilot;
  for_pilot.reserve(request.payloads.size() + 1);
  for (const auto& payload : request.payloads) for_pilot.push_back(stored_payload(payload, request));
  if (request.pilot_token) for_pilot.push_back(stored_pilot_token(*request.pilot_token, request));

  std::vector<Stored> for_factory;
  std::vector<pickle::Object> types;
  bool has_token = false;
  for (const auto& each : request.submit) {
    for_factory.push_back(stored_for_submitting(each, request));
    const bool is_token = each.credential->is_submit_token();
    types.push_back(pickle::member(upstream("CredentialType"), is_token ? "scitoken" : "x509_cert"));
    has_token |= is_token;
  }

  const auto submit = pickled(for_factory, security_class);
  if (!submit) return std::unexpected(submit.error());
  const auto payloads = pickled(for_pilot, security_class);
  if (!payloads) return std::unexpected(payloads.error());
  const auto auth_set =
      pickle::instance(upstream("AuthenticationSet"), {{"_required_types", pickle::set(types)}});
  std::map<std::string, Secret> parameters{{"AuthSet", Secret(pickle::dump(auth_set))},
                                           {"RequestCredentials", *submit},
                                           {"PayloadCredentials", *payloads},
                                           {"SecurityParameters", Secret(pickle::dump(pickle::list({})))}};
  // Without a token, a Factory still looks for the old format's parameter, though it takes any value.
  if (!has_token) parameters["SubmitProxy"] = Secret("in RequestCredentials");
  return parameters;
}

}  // namespace glidepath::credentials
