#include "credentials/wallet.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "credentials/exposure.hpp"
#include "credentials/method.hpp"
#include "stage/parameters.hpp"

namespace glidepath::credentials {
namespace {

using config::Credential;
using Sharing = config::CredentialPolicy::Sharing;
using Type = Credential::Type;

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

Ticket ticket_of(const Credential& credential, const Material& material, const std::optional<Secret>& token,
                 const config::CredentialParameters& parameters, config::CredentialIds scheme) {
  Ticket ticket{.id = material.id,
                .prefix = id_of(credential.name),
                .security_class = credential.security_class,
                .parameters = {},
                .files = {}};
  if (scheme == config::CredentialIds::v3_11) {
    ticket.prefix = ticket.id =
        id_in_3_11(credential, material.mint ? token_essence(token->reveal()) : material.essence.reveal());
  }
  const auto as_sent = [&](const std::string& id) { return id == material.id ? ticket.id : id; };
  for (const auto& [id, content] : material.files) ticket.files[as_sent(id)] = content;
  for (const auto& [name, id] : material.ids) ticket.parameters[name] = Secret(as_sent(id));
  for (const auto& [name, value] : parameters) ticket.parameters[name] = Secret(value);
  return ticket;
}

/// Whether the Factory submits with a token alone to an entry that asks for a proxy.
bool continues_without_proxy(const config::Config& config, const config::Group& group, const Entry& entry) {
  const auto ours = stage::request_parameters(config, group)["CONTINUE_IF_NO_PROXY"];
  return (ours.is_undefined() ? entry.ad["GlideinParamCONTINUE_IF_NO_PROXY"] : ours).string() == "True";
}

/// Late enough that a credential which is renewed on time never draws a warning.
Seconds warning_time(const Credential& credential, Seconds lifetime) {
  if (credential.warn_before) return *credential.warn_before;
  if (credential.renew_before) return *credential.renew_before / 2;
  if (credential.command) return lifetime / 6;
  return std::clamp<Seconds>(lifetime / 4, std::chrono::minutes{15}, std::chrono::days{3});
}

}  // namespace

Wallet::Wallet(const config::Config& config, UnixTime now, CommandResults commands, TokenCache& minted)
    : config_(config), now_(now), commands_(std::move(commands)), minted_(minted) {
  minted_.expire(now);
}

Result<std::vector<Ticket>> Wallet::tickets_for(const config::Group& group, const Entry& entry) {
  auto candidates = candidates_for(group, entry);
  if (!candidates) return std::unexpected(candidates.error());
  if (Method(entry).type() == Type::grid_proxy) place_tokens_at_proxy_entry(*candidates, group, entry);
  present_token(*candidates, entry);

  std::vector<Ticket> tickets;
  for (auto& candidate : *candidates) {
    if (group.credential_policy.sharing == Sharing::first &&
        !(tickets.empty() && candidate.ticket.takes_share))
      continue;
    tickets.push_back(std::move(candidate.ticket));
  }
  return tickets;
}

Result<std::vector<Wallet::Candidate>> Wallet::candidates_for(const config::Group& group,
                                                              const Entry& entry) {
  const Method method(entry);
  std::vector<Candidate> candidates;
  std::vector<std::string> obstacles;
  for (const auto& credential : group.credentials) {
    if (!method.admits(credential)) continue;
    const auto parameters = parameters_of(credential, group);
    const auto& held = material(credential);
    const auto add = [&](const std::optional<Secret>& token) {
      auto ticket = ticket_of(credential, *held, token, parameters, config_.credential_ids);
      // In 3.11's scheme two tokens of one subject are one credential, and their requests would share a name.
      if (std::ranges::none_of(candidates, [&](const auto& each) { return each.ticket.id == ticket.id; }))
        candidates.push_back({&credential, std::move(ticket), token});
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
  if (!candidates.empty()) return candidates;
  return obstacles.empty() ? std::unexpected(method.why_none()) : fail("{}", fmt::join(obstacles, "; "));
}

void Wallet::place_tokens_at_proxy_entry(std::vector<Candidate>& candidates, const config::Group& group,
                                         const Entry& entry) {
  const auto tokens =
      std::ranges::count_if(candidates, [](const auto& each) { return each.token.has_value(); });
  if (tokens == 0) return;
  const bool works_alone = continues_without_proxy(config_, group, entry);
  if (tokens == std::ssize(candidates)) {
    if (works_alone) return;
    remarks_.insert(fmt::format(
        "group {} has only a token for entries of Factory {} that ask for grid_proxy, so they get no pilots "
        "unless the attr CONTINUE_IF_NO_PROXY is \"True\"",
        group.name, entry.id.factory_name()));
    return;
  }
  // As in GlideinWMS, one proxy and one token are taken as a pair, whose pilots are the proxy's.
  const auto sharing = group.credential_policy.sharing;
  const bool accompanies =
      !works_alone || sharing == Sharing::each || (sharing == Sharing::split && candidates.size() == 2);
  for (auto& candidate : candidates) candidate.ticket.takes_share = !(accompanies && candidate.token);
}

// A Factory keeps one token per client and entry. Were the requests to differ, each would overwrite the last.
void Wallet::present_token(std::vector<Candidate>& candidates, const Entry& entry) {
  const auto chosen =
      std::ranges::find_if(candidates, [](const auto& each) { return each.token.has_value(); });
  if (chosen == candidates.end()) return;
  for (auto& candidate : candidates) candidate.ticket.parameters["frontend_scitoken"] = *chosen->token;
  if (auto risk = exposure(chosen->credential->name, *chosen->token, entry, now_))
    remarks_.insert(*std::move(risk));
}

Result<std::optional<Secret>> Wallet::pilot_token_for(const Entry& entry) {
  if (!config_.pool.pilot_signing_key) return std::nullopt;
  if (entry.ad.text("GlideinParamCONDOR_VERSION").empty() || entry.ad["GLIDEIN_Site"].is_undefined())
    return std::nullopt;
  if (!pilot_mint()) return std::unexpected(pilot_mint().error());
  const auto site = entry.ad.text("GLIDEIN_Site");
  if (!pilot_tokens_.contains(site))
    pilot_tokens_.emplace(site, pilot_mint()->mint_for(site, config_.pool, now_));
  return pilot_tokens_.at(site);
}

std::vector<std::string> Wallet::problems() {
  std::set<std::string> found;
  for (const auto& group : config_.groups) {
    for (const auto& credential : group.credentials) {
      if (const auto& held = material(credential); !held) found.insert(held.error());
    }
  }
  if (config_.pool.pilot_signing_key && !pilot_mint()) found.insert(pilot_mint().error());
  return {found.begin(), found.end()};
}

std::vector<std::string> Wallet::warnings() {
  auto found = remarks_;
  for (auto& problem : problems()) found.insert(std::move(problem));
  for (const auto& group : config_.groups) {
    for (const auto& credential : group.credentials) {
      if (const auto failure = result_of(credential).failure) found.insert(*failure);
      const auto& held = material(credential);
      const auto lifetime = held ? held->validity.lifetime(now_) : std::nullopt;
      // A time of day and not the time left, so that the log tells it once.
      if (lifetime && held->validity.ends_within(warning_time(credential, *lifetime), now_))
        found.insert(fmt::format("{} expires at {}", held->expiring, format_time(*held->validity.expires)));
    }
  }
  return {found.begin(), found.end()};
}

Expiries Wallet::expiries() {
  Expiries found(now_);
  for (const auto& group : config_.groups) {
    for (const auto& credential : group.credentials) {
      found.add(to_string(credential.type), credential.name,
                material(credential).transform([](const Material& held) { return held.validity; }));
    }
  }
  if (const auto& key = config_.pool.pilot_signing_key)
    found.add("signing_key", *key, pilot_mint().transform([](const auto&) { return Validity{}; }));
  found.add_token_dir(config_.pool.token_dir);
  for (const auto& factory : config_.factories) found.add_token_dir(factory.token_dir);
  return found;
}

const Result<Material>& Wallet::material(const Credential& credential) {
  if (!materials_.contains(&credential)) materials_.emplace(&credential, obtain(credential));
  return materials_.at(&credential);
}

Result<Material> Wallet::obtain(const Credential& credential) const {
  if (!credential.command) return read_material(credential, now_);
  const auto& program = credential.command->arguments.front();
  if (credential.file) {
    return read_material(credential, now_).transform_error([&](const std::string& why) {
      return fmt::format("{} (the running service renews it with {})", why, program);
    });
  }
  const auto [token, failure] = result_of(credential);
  if (token) return printed_material(credential, *token, now_);
  if (failure) return std::unexpected(*failure);
  return fail("credential {} is waiting for its first token from {}", credential.name, program);
}

CommandResult Wallet::result_of(const Credential& credential) const {
  const auto found = credential.command ? commands_.find(credential.command->arguments) : commands_.end();
  return found == commands_.end() ? CommandResult{} : found->second;
}

const Result<PilotTokenMint>& Wallet::pilot_mint() {
  if (!pilot_mint_) pilot_mint_ = PilotTokenMint::open(config_.pool);
  return *pilot_mint_;
}

}  // namespace glidepath::credentials
