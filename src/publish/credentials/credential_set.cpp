#include "publish/credentials/credential_set.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/hung_files.hpp"
#include "publish/credentials/auth_method.hpp"
#include "publish/stage/parameters.hpp"

namespace glidepath::credentials {
namespace {

using config::Credential;
using Sharing = config::CredentialPolicy::Sharing;
using Type = Credential::Type;

RequestCredential request_credential_of(const Credential& credential, const LoadedCredential& loaded,
                                        const std::optional<Secret>& token,
                                        const config::CredentialParameters& parameters,
                                        config::CredentialIds scheme) {
  const auto new_id =
      id_in_3_11(credential, loaded.mint ? token_id_seed(token->reveal()) : loaded.id_seed.reveal());
  const bool is_new = scheme == config::CredentialIds::v3_11;
  RequestCredential carried{.credential = &credential,
                            .token = token,
                            .filed_as = {.id = is_new ? new_id : loaded.id,
                                         .security_class = credential.security_class,
                                         .type = std::string(to_string(credential.type)),
                                         .name = credential.name,
                                         .id_in_3_10 = loaded.id},
                            .id_in_3_11 = new_id,
                            .prefix = is_new ? new_id : id_of(credential.name)};
  const auto as_sent = [&](const std::string& id) { return id == loaded.id ? carried.id() : id; };
  for (const auto& [id, content] : loaded.files) carried.files[as_sent(id)] = content;
  for (const auto& [name, id] : loaded.ids) carried.parameters[name] = Secret(as_sent(id));
  for (const auto& [name, value] : parameters) carried.parameters[name] = Secret(value);
  return carried;
}

/// Whether the Factory submits with a token alone to an entry that asks for a proxy.
bool continues_without_proxy(const config::Config& config, const config::Group& group, const Entry& entry) {
  const auto ours = stage::request_parameters(config, group)["CONTINUE_IF_NO_PROXY"];
  return (ours.is_undefined() ? entry.ad["GlideinParamCONTINUE_IF_NO_PROXY"] : ours).string() == "True";
}

bool has_token(const RequestCredential& carried) { return carried.token.has_value(); }

/// In the 3.10 format a Factory keeps one token per client and entry, so all requests must carry the same.
void present_token(RequestCredentials& candidates) {
  const auto chosen = std::ranges::find_if(candidates, has_token);
  if (chosen == candidates.end()) return;
  for (auto& candidate : candidates) {
    candidate.parameters["frontend_scitoken"] = *chosen->token;
    candidate.filed_as.token_in_3_10_format = true;
  }
}

/// Two tokens of one subject have one id in 3.11's scheme, and their requests would share a name.
void drop_repeated_ids(RequestCredentials& candidates, const auto& id_of_candidate) {
  std::set<std::string> ids;
  std::erase_if(candidates,
                [&](const auto& each) { return !ids.insert(std::invoke(id_of_candidate, each)).second; });
}

/// Usable or not, so that no token moves to another's file at the Factory when that one expires.
const Credential* first_listed_token(const config::Group& group, const AuthMethod& method) {
  return &*std::ranges::find_if(group.credentials, [&](const Credential& each) {
    return each.type == Type::scitoken && method.admits(each);
  });
}

/// Late enough that a credential which is renewed on time never draws a warning.
Seconds warning_time(const Credential& credential, Seconds lifetime) {
  if (credential.warn_before) return *credential.warn_before;
  if (credential.renew_before) return *credential.renew_before / 2;
  if (credential.command) return lifetime / 6;
  return std::clamp<Seconds>(lifetime / 4, std::chrono::minutes{15}, std::chrono::days{3});
}

}  // namespace

config::CredentialParameters parameters_of(const Credential& credential, const config::Group& group) {
  auto parameters = credential.parameters;
  parameters.insert(group.credential_policy.parameters.begin(), group.credential_policy.parameters.end());
  if (credential.type == Type::grid_proxy) {
    // A Factory refuses a proxy that comes with either.
    parameters.erase("VMId");
    parameters.erase("VMType");
  }
  return parameters;
}

CredentialSet::CredentialSet(const config::Config& config, UnixTime now, CommandResults commands,
                             TokenCache& minted)
    : config_(config), now_(now), commands_(std::move(commands)), minted_(minted) {
  minted_.expire(now);
}

Result<RequestCredentials> CredentialSet::credentials_for(const config::Group& group, const Entry& entry) {
  auto candidates = candidates_for(group, entry);
  if (!candidates) return candidates;
  const auto obstacle = obstacle_to_3_11(config_, group, entry);
  if (obstacle && exposes_token(*obstacle)) {
    std::erase_if(*candidates,
                  [](const auto& each) { return each.token && !each.credential->readable_by_jobs; });
    // With no token to replace it, the Factory would hand on the one that it was last sent.
    const auto is_guarded = [method = AuthMethod(entry)](const Credential& each) {
      return each.is_submit_token() && !each.readable_by_jobs && method.admits(each);
    };
    if (std::ranges::none_of(*candidates, has_token) && std::ranges::any_of(group.credentials, is_guarded))
      return std::unexpected(refusal(*obstacle));
  }
  if (!obstacle) drop_repeated_ids(*candidates, &RequestCredential::id_in_3_11);
  if (AuthMethod(entry).type() == Type::grid_proxy)
    place_tokens_at_proxy_entry(*candidates, group, entry, !obstacle);
  present_token(*candidates);
  if (group.credential_policy.sharing != Sharing::first) return candidates;
  return RequestCredentials{*std::ranges::find_if(*candidates, &RequestCredential::takes_share)};
}

Result<RequestCredentials> CredentialSet::requests_for(const config::Group& group, const Entry& entry) {
  auto requests = credentials_for(group, entry);
  if (!requests) return requests;
  // Pilots without their token would start, fail to join, and waste the site's time.
  const auto pilot_token = pilot_token_for(group, entry);
  if (!pilot_token) return std::unexpected(pilot_token.error());

  const auto obstacle = obstacle_to_3_11(config_, group, entry);
  if (!obstacle) return in_3_11_format(*std::move(requests), group, entry, *pilot_token);
  remark_on_old_format(*requests, group, entry, *obstacle);
  for (auto& request : *requests) {
    if (*pilot_token) request.parameters[entry.id.short_name() + ".idtoken"] = **pilot_token;
  }
  return requests;
}

Result<RequestCredentials> CredentialSet::in_3_11_format(RequestCredentials requests,
                                                         const config::Group& group, const Entry& entry,
                                                         const std::optional<Secret>& pilot_token) {
  std::erase_if(requests, [](const auto& each) { return !each.takes_share; });
  std::optional<RequestCredential> token;  // That goes with each proxy.
  if (!std::ranges::all_of(requests, has_token)) {
    const auto candidates = candidates_for(group, entry).value();
    if (const auto found = std::ranges::find_if(candidates, has_token); found != candidates.end())
      token = *found;
  }
  // A proxy's id changes at each renewal, so the first proxy goes under the token's id if that is free.
  bool id_is_free =
      token && !std::ranges::contains(requests, token->id_in_3_11, &RequestCredential::id_in_3_11);

  for (auto& request : requests) {
    std::vector<CredentialContent> submit{
        {request.credential, request.token ? *request.token : request.files.at(request.id())}};
    if (token && !request.token) {
      const bool comes_last = id_is_free && token->filed_as.security_class == request.filed_as.security_class;
      submit.insert(comes_last ? submit.end() : submit.begin(), {token->credential, token->token.value()});
      if (comes_last) request = *token;
      id_is_free &= !comes_last;
    }
    auto parameters = encode_3_11({.client = group.client_name,
                                   .entry = entry.id.short_name(),
                                   .submit = std::move(submit),
                                   .first_token = first_listed_token(group, AuthMethod(entry)),
                                   .pilot_token = pilot_token,
                                   .payloads = payloads_for(group, entry)},
                                  request.filed_as.security_class);
    if (!parameters) return std::unexpected(parameters.error());
    request.parameters = *std::move(parameters);
    request.files.clear();
    request.prefix = request.filed_as.id = request.id_in_3_11;
    request.filed_as.token_in_3_10_format = false;
  }
  return requests;
}

bool CredentialSet::is_unusable(const config::Group& group, const std::string& name) {
  return std::ranges::any_of(group.credentials, [&](const Credential& each) {
    return !each.is_payload() && each.name == name && !loaded(each);
  });
}

Result<RequestCredentials> CredentialSet::candidates_for(const config::Group& group, const Entry& entry) {
  const AuthMethod method(entry);
  RequestCredentials candidates;
  std::vector<std::string> obstacles;
  for (const auto& credential : group.credentials) {
    if (!method.admits(credential)) continue;
    const auto parameters = parameters_of(credential, group);
    const auto& held = loaded(credential);
    const auto add = [&](const std::optional<Secret>& token) {
      candidates.push_back(
          request_credential_of(credential, *held, token, parameters, config_.credential_ids));
    };
    if (const auto lack = method.lack(credential, parameters)) {
      obstacles.push_back(fmt::format("it asks for '{}', which credential {} lacks", *lack, credential.name));
    } else if (!held) {
      obstacles.push_back(held.error());
    } else if (!held->mint) {
      add(held->token);
    } else if (const auto token = held->mint->token_for(entry, now_, minted_)) {
      add(*token);
    } else {
      obstacles.push_back(token.error());
    }
  }
  drop_repeated_ids(candidates, &RequestCredential::id);
  if (!candidates.empty()) return candidates;
  return obstacles.empty() ? std::unexpected(method.why_none()) : fail("{}", fmt::join(obstacles, "; "));
}

void CredentialSet::place_tokens_at_proxy_entry(RequestCredentials& candidates, const config::Group& group,
                                                const Entry& entry, bool in_3_11_format) {
  const auto tokens = std::ranges::count_if(candidates, has_token);
  if (tokens == 0) return;
  const bool works_alone = continues_without_proxy(config_, group, entry);
  if (tokens == std::ssize(candidates)) {
    if (works_alone || in_3_11_format) return;
    remarks_.insert(
        {Warning::Kind::token_without_proxy,
         "group {} has only a token for entries of Factory {} that ask for grid_proxy, so they get no pilots "
         "unless the attr CONTINUE_IF_NO_PROXY is \"True\"",
         group.name, entry.id.factory_name()});
    return;
  }
  // As in GlideinWMS, one proxy and one token are taken as a pair, whose pilots are the proxy's.
  const auto sharing = group.credential_policy.sharing;
  const bool accompanies =
      !works_alone || sharing == Sharing::each || (sharing == Sharing::split && candidates.size() == 2);
  for (auto& candidate : candidates) candidate.takes_share = !(accompanies && candidate.token);
}

Result<std::optional<Secret>> CredentialSet::pilot_token_for(const config::Group& group, const Entry& entry) {
  if (!config_.pool.pilot_signing_key) return std::nullopt;
  const auto site = token_site_of(entry);
  if (!is_plain_text(site)) {
    remarks_.insert(
        {Warning::Kind::odd_site_name,
         "entry {}: its GLIDEIN_Site is not plain text, so its pilots' token has _ for the odd bytes",
         entry.id.name});
  }
  const auto life = pilot_life(group, entry.ad);
  const auto lifetime = config_.pool.pilot_token_lifetime.value_or(token_lifetime_for(life));
  if (life.stated_walltime > lifetime) {
    remarks_.insert({Warning::Kind::pilot_token_too_short,
                     "pool.pilot_token_lifetime is shorter than the walltime of some entries of Factory {}, "
                     "whose pilots will lose the pool; leave it out",
                     entry.id.factory_name()});
  }
  const std::pair key{site, lifetime};
  if (!pilot_tokens_.contains(key)) {
    const auto& mint = pilot_mint(signing_key_for(site, config_.pool));
    pilot_tokens_.emplace(key, mint ? mint->mint_for(site, config_.pool, lifetime, now_, minted_)
                                    : std::unexpected(mint.error()));
  }
  return pilot_tokens_.at(key);
}

// An unusable one is left out, and `warnings` names it. Most jobs can run without it.
std::vector<CredentialContent> CredentialSet::payloads_for(const config::Group& group, const Entry& entry) {
  const AuthMethod method(entry);
  std::vector<CredentialContent> payloads;
  for (const auto& credential : group.credentials) {
    if (!credential.is_payload() || !method.is_in_domain(credential)) continue;
    if (const auto& held = loaded(credential))
      payloads.push_back({&credential, held->token ? *held->token : held->files.at(held->id)});
  }
  return payloads;
}

void CredentialSet::remark_on_old_format(const RequestCredentials& requests, const config::Group& group,
                                         const Entry& entry, FormatObstacle obstacle) {
  const auto& parameters = requests.front().parameters;
  if (const auto token = parameters.find("frontend_scitoken");
      token != parameters.end() && exposes_token(obstacle)) {
    if (auto risk = risk_of_exposing(token->second, entry, now_))
      remarks_.insert({Warning::Kind::token_exposed, "{}", *risk});
  }
  if (!payloads_for(group, entry).empty()) {
    remarks_.insert({Warning::Kind::payload_not_sent,
                     "pilots from Factory {} lack our payload credentials. It gets the 3.10 request "
                     "format, which has none, because {}",
                     entry.id.factory_name(), explain(obstacle)});
  }
}

Warnings CredentialSet::warnings() {
  using enum Warning::Kind;
  std::set<Warning> found;
  // Nearly all remarks are made once for each Factory, and none of those is summed up with another.
  for (const auto& each : remarks_)
    found.insert(each.kind == odd_site_name ? each : Warning(each).about(each.text));
  if (const auto& key = config_.pool.pilot_signing_key; key && !pilot_mint(*key))
    found.insert(Warning(credential_unusable, "{}", pilot_mint(*key).error()).about(*key));
  const auto& folder = config_.pool.site_signing_keys;
  const auto is_folder = [folder] {
    std::error_code error;
    return std::filesystem::is_directory(*folder, error);
  };
  if (folder && !unless_hung(*folder, is_folder).value_or(false))
    found.insert(
        {no_site_keys, "pool.site_signing_keys: {} is no folder that we can read", folder->string()});
  for (const auto& group : config_.groups) {
    for (const auto& credential : group.credentials) {
      const auto& held = loaded(credential);
      if (!held) found.insert(Warning(credential_unusable, "{}", held.error()).about(credential.name));
      if (const auto failure = result_of(credential).failure; failure && (held || held.error() != *failure))
        found.insert(Warning(renewal_failed, "{}", *failure).about(credential.name));
      const auto lifetime = held ? held->validity.lifetime(now_) : std::nullopt;
      // A time of day and not the time left, so that the log tells it once.
      if (lifetime && held->validity.ends_within(warning_time(credential, *lifetime), now_))
        found.insert(Warning(credential_expiring, "{} expires at {}", held->expiring,
                             format_time(*held->validity.expires))
                         .about(credential.name));
    }
  }
  return {found.begin(), found.end()};
}

Expiries CredentialSet::expiries() {
  Expiries found(now_);
  for (const auto& group : config_.groups) {
    for (const auto& credential : group.credentials) {
      found.add(to_string(credential.type), credential.name,
                loaded(credential).transform([](const LoadedCredential& held) { return held.validity; }));
    }
  }
  if (const auto& key = config_.pool.pilot_signing_key)
    found.add("signing_key", *key, pilot_mint(*key).transform([](const auto&) { return Validity{}; }));
  add_token_dir(found, config_.pool.token_dir);
  for (const auto& factory : config_.factories) add_token_dir(found, factory.token_dir);
  return found;
}

const Result<LoadedCredential>& CredentialSet::loaded(const Credential& credential) {
  if (!loaded_.contains(&credential)) loaded_.emplace(&credential, obtain(credential));
  return loaded_.at(&credential);
}

Result<LoadedCredential> CredentialSet::obtain(const Credential& credential) const {
  if (!credential.command) return load_credential(credential, now_);
  const auto& program = credential.command->arguments.front();
  if (credential.file) {
    return load_credential(credential, now_).transform_error([&](const std::string& why) {
      return fmt::format("{} (the running service renews it with {})", why, program);
    });
  }
  const auto [token, failure] = result_of(credential);
  if (token) return printed_credential(credential, *token, now_);
  if (failure) return std::unexpected(*failure);
  return fail("credential {} is waiting for its first token from {}", credential.name, program);
}

CommandResult CredentialSet::result_of(const Credential& credential) const {
  const auto found = credential.command ? commands_.find(credential.command->arguments) : commands_.end();
  return found == commands_.end() ? CommandResult{} : found->second;
}

const Result<PilotTokenMint>& CredentialSet::pilot_mint(const Path& key) {
  if (!pilot_mints_.contains(key)) pilot_mints_.emplace(key, PilotTokenMint::open(key));
  return pilot_mints_.at(key);
}

}  // namespace glidepath::credentials
