// Upstream's credential generators, and what takes the place of each.

#include <algorithm>

#include "base/time.hpp"
#include "migrate/import/credential_list.hpp"

namespace glidepath::importer {
namespace {

using Context = std::map<std::string, Value>;

constexpr std::string_view sample = "scitokens_callout";
constexpr std::string_view usual_scope = "compute.read compute.modify compute.create compute.cancel";
constexpr std::string_view pilot_scope = "condor:/READ condor:/ADVERTISE_STARTD condor:/ADVERTISE_MASTER";
constexpr std::int64_t hour = 3600;
constexpr std::int64_t longest_lifetime = hour * 24 * 3650;

std::string text_of(const Context& context, const std::string& key, std::string_view fallback = "") {
  const auto found = context.find(key);
  return std::string(found == context.end() ? fallback : found->second.string().value_or(""));
}

std::optional<std::int64_t> seconds_of(const Context& context, const std::string& key,
                                       std::int64_t fallback) {
  const auto found = context.find(key);
  const auto seconds = found == context.end() ? fallback : found->second.integer();
  return seconds >= 0 && seconds <= longest_lifetime ? seconds : std::nullopt;
}

yaml::Node duration(std::int64_t seconds) { return yaml::word(format_duration(Seconds{seconds})); }

Result<yaml::Node> mint_from(Frontend& frontend, int line, const Context& context) {
  auto mint = yaml::mapping();
  for (const auto& [ours, theirs] :
       {std::pair{"signing_key", "key_file"}, {"key_id", "key_id"}, {"issuer", "issuer"}}) {
    const auto value = text_of(context, theirs);
    if (value.empty())
      frontend.notes.unresolved(line, "the generator's context has no {}: set mint.{}", theirs, ours);
    mint.add(ours, yaml::text(value));
  }
  if (context.contains("key_pass") && context.at("key_pass").string() != "")
    frontend.notes.unresolved(
        line, "the key's passphrase is not copied: put it in a file, and name that as mint.passphrase_file");
  if (text_of(context, "wlcg_ver", "1.0") != "1.0")
    frontend.notes.unresolved(line, "wlcg_ver has no counterpart: Glidepath's tokens say 1.0");
  if (const auto scope = text_of(context, "scope", usual_scope); scope != usual_scope)
    mint.add("scope", yaml::text(scope));
  const auto lifetime = seconds_of(context, "tkn_lifetime", 2 * hour);
  if (lifetime <= 0)
    frontend.notes.unresolved(line, "tkn_lifetime is not a number of seconds: set mint.lifetime");
  if (lifetime > 0 && lifetime != hour) mint.add("lifetime", duration(*lifetime));
  return mint;
}

struct PilotToken {
  std::string key;
  std::int64_t lifetime = 24 * hour;
  int line = 0;
};

void apply_callback(Frontend& frontend, const Credential& callback, PilotToken& token) {
  const auto context = callback.context();
  const auto lifetime = context ? seconds_of(*context, "duration", 0) : std::nullopt;
  if (callback.generator() != "IdTokenGenerator" || !lifetime) {
    return frontend.notes.unresolved(callback.line,
                                     "callback credential {} is left out: pilots join with a token that "
                                     "Glidepath signs with pool.pilot_signing_key",
                                     callback.name);
  }
  const auto scope = text_of(*context, "scope");
  if (!text_of(*context, "identity").empty() || (!scope.empty() && scope != pilot_scope)) {
    frontend.notes.unresolved(
        callback.line, "the pilot token's identity and scope cannot be chosen: it is <site>@<host>, with {}",
        pilot_scope);
  }
  if (const auto key = text_of(*context, "password"); !key.empty()) token.key = key;
  if (*lifetime > 0) token.lifetime = *lifetime;
  token.line = callback.line;
}

PilotToken pilot_token_of(Frontend& frontend, Level& group) {
  const auto folder =
      frontend.home + (frontend.release == Release::v3_11 ? "/cred.d/passwords.d/" : "/passwords.d/");
  PilotToken token{.key = folder + "FRONTEND", .line = group.xml.line};
  std::vector<Credential> callbacks;
  for (auto* level : {&frontend.top, &group}) {
    auto& security = level->xml["security"];
    if (const auto name = security.get("idtoken_keyname")) {
      token.key = name.value.starts_with('/') ? name.value : folder + name.value;
      token.line = name.line;
    }
    if (const auto hours = security.get("idtoken_lifetime"))
      token.lifetime = std::clamp(frontend.count(hours).value_or(24) * hour, hour, longest_lifetime);
    for (const auto& each : credentials_of(frontend, *level)) {
      if (each["purpose"] != "callback") continue;
      std::erase_if(callbacks, [&](const Credential& earlier) { return earlier.name == each.name; });
      callbacks.push_back(each);
    }
  }
  for (const auto& callback : callbacks) apply_callback(frontend, callback, token);
  return token;
}

}  // namespace

Result<yaml::Node> mint_for(Frontend& frontend, const Credential& credential) {
  const auto generator = credential.generator();
  const auto unknown =
      fail("its generator {} is Python that Glidepath cannot run; use `mint` or `command`", generator);
  if (generator != sample && generator != "SciTokenGenerator" && generator != "LegacyGenerator")
    return unknown;
  const auto context = credential.context();
  if (!context) return std::unexpected(context.error());
  if (generator == "SciTokenGenerator") return mint_from(frontend, credential.line, *context);
  if (generator == "LegacyGenerator") {
    const Credential callout{.name = "", .settings = {{"generator", text_of(*context, "callout")}}};
    if (callout.generator() != sample)
      return fail("its LegacyGenerator calls {}, which Glidepath cannot run; use `mint` or `command`",
                  callout.generator());
  }
  frontend.notes.warn(
      credential.line,
      "`mint` has the key, key id and issuer that GlideinWMS ships in {}.py; most sites edit that file, so "
      "compare them with your copy",
      sample);
  return mint_from(frontend, credential.line,
                   {{"key_file", std::string("/etc/condor/scitokens.pem")},
                    {"key_id", std::string("1234")},
                    {"issuer", std::string("https://scitokens.org/osg-connect")},
                    {"tkn_lifetime", hour}});
}

yaml::Node pilot_token_keys(Frontend& frontend) {
  std::vector<PilotToken> tokens;
  const bool any_enabled = std::ranges::any_of(frontend.groups, &Level::enabled);
  for (auto& group : frontend.groups) {
    const auto token = pilot_token_of(frontend, group);
    if (group.enabled || !any_enabled) tokens.push_back(token);
  }
  const auto lifetime = std::ranges::max(tokens, {}, &PilotToken::lifetime).lifetime;
  for (const auto& token : tokens) {
    if (token.key != tokens.front().key) {
      frontend.notes.unresolved(
          token.line,
          "this group's pilot tokens were signed with {}, but pool.pilot_signing_key serves all groups",
          token.key);
    }
    if (token.lifetime != lifetime)
      frontend.notes.warn(token.line, "all groups' pilot tokens now have the longest of their lifetimes");
  }
  auto keys = yaml::mapping();
  keys.add("pilot_signing_key", yaml::text(tokens.front().key));
  if (frontend.release == Release::v3_10)
    keys.add("site_signing_keys", yaml::text(frontend.home + "/passwords.d"));
  if (lifetime != 24 * hour) keys.add("pilot_token_lifetime", duration(lifetime));
  return keys;
}

}  // namespace glidepath::importer
