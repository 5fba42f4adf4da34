#include "publish/credentials/request_format.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/jwt.hpp"
#include "publish/credentials/auth_method.hpp"
#include "publish/credentials/factory_version.hpp"

namespace glidepath::credentials {

using config::RequestFormat;

RequestFormat release_of(const config::Config& config, const Entry& entry) {
  const auto version = FactoryVersion::of(entry);
  if (!version) return config.factory(entry.id.collector).request_format;
  return version->takes_3_11_format() ? RequestFormat::v3_11 : RequestFormat::v3_10;
}

std::optional<FormatObstacle> obstacle_to_3_11(const config::Config& config, const config::Group& group,
                                               const Entry& entry) {
  using enum FormatObstacle;
  const auto release = release_of(config, entry);
  if (release == RequestFormat::v3_10) return old_factory;
  // Usable or not: in the old format a Factory hands on the token that it was last sent, even with a proxy.
  const AuthMethod method(entry);
  auto tokens = group.credentials | std::views::filter([&](const config::Credential& each) {
                  return each.is_submit_token() && method.admits(each);
                });
  if (tokens.empty()) return no_token;
  if (release == RequestFormat::automatic) return unknown_version;
  if (method.takes_parameters()) return needs_parameter;
  if (config.factory(entry.id.collector).request_format == RequestFormat::v3_10 &&
      std::ranges::all_of(tokens, &config::Credential::readable_by_jobs))
    return configured;
  return std::nullopt;
}

std::string_view explain(FormatObstacle obstacle) {
  using enum FormatObstacle;
  switch (obstacle) {
    case old_factory: return "it runs GlideinWMS 3.10 or earlier; ask its operators to upgrade";
    case no_token: return "no SciToken of ours submits there";
    case unknown_version:
      return "it does not tell its version; ask its operators, and set its request_format to 3.10 or 3.11";
    case needs_parameter:
      return "the entry asks for a parameter such as project_id, which a 3.11 Factory garbles in its own "
             "format";
    case configured: return "its request_format is 3.10; set that to auto";
  }
  std::unreachable();
}

std::string refusal(FormatObstacle obstacle) {
  if (obstacle == FormatObstacle::unknown_version)
    return fmt::format("no request format is known to be safe for this Factory, because {}",
                       explain(obstacle));
  return fmt::format(
      "the Factory would hand the submit token to jobs, because {}. Leave the entry out with `entries`, or "
      "give "
      "it a token with `readable_by_jobs: true`, best one from `mint`",
      explain(obstacle));
}

std::vector<std::string> foreseen_refusals(const config::Config& config) {
  std::set<std::string> found;
  for (const auto& group : config.groups) {
    for (const auto& credential : group.credentials) {
      const bool has_project = credential.parameters.contains("ProjectId") ||
                               group.credential_policy.parameters.contains("ProjectId");
      if (!credential.is_submit_token() || credential.readable_by_jobs || !has_project) continue;
      found.insert(
          fmt::format("{} has a project_id. An entry of a 3.11 Factory that asks for one gets no request, "
                      "since jobs could "
                      "read the token there; `readable_by_jobs: true` allows that",
                      credential.name));
    }
  }
  return {found.begin(), found.end()};
}

std::optional<std::string> risk_of_exposing(const Secret& token, const Entry& entry, UnixTime now) {
  constexpr Seconds long_life = std::chrono::hours{6};
  std::vector<std::string> risks;
  if (validity_of(token.reveal()).value().lifetime(now).value_or(Seconds::max()) > long_life)
    risks.push_back("is long-lived (over " + format_duration(long_life) + ")");
  if (is_for_any_audience(token.reveal())) risks.emplace_back("is good for any audience");
  if (risks.empty()) return std::nullopt;
  return fmt::format(
      "Factory {} may pass our submit token on to worker nodes, as readable_by_jobs allows, and the token "
      "{}; "
      "`mint` limits each token to one site",
      entry.id.factory_name(), fmt::join(risks, " and "));
}

}  // namespace glidepath::credentials
