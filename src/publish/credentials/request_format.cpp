#include "publish/credentials/request_format.hpp"

#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "base/jwt.hpp"
#include "publish/credentials/auth_method.hpp"
#include "publish/credentials/factory_version.hpp"

namespace glidepath::credentials {
namespace {

constexpr Seconds long_life = std::chrono::hours{6};

/// What makes the token worth stealing.
std::vector<std::string> risks_of(const Secret& token, UnixTime now) {
  std::vector<std::string> risks;
  if (validity_of(token.reveal()).value().lifetime(now).value_or(Seconds::max()) > long_life)
    risks.push_back("is long-lived (over " + format_duration(long_life) + ")");
  if (is_for_any_audience(token.reveal())) risks.emplace_back("is good for any audience");
  return risks;
}

}  // namespace

std::optional<FormatObstacle> obstacle_to_3_11(const config::Config& config, const Entry& entry,
                                               bool token_suffices) {
  using enum FormatObstacle;
  const auto format = config.factory(entry.id.collector).request_format;
  const auto version = FactoryVersion::of(entry);
  // Whatever is configured: a pickle would end a 3.10 Factory's pass for all of the entry's customers.
  if (version && !version->takes_3_11_format()) return old_factory;
  if (format == config::RequestFormat::v3_10) return configured;
  if (!token_suffices) return needs_proxy;
  if (AuthMethod(entry).takes_parameters()) return needs_parameter;
  if (config.credential_ids != config::CredentialIds::v3_11) return old_ids;
  if (!version && format != config::RequestFormat::v3_11) return unknown_version;
  return std::nullopt;
}

std::string_view explain(FormatObstacle obstacle) {
  using enum FormatObstacle;
  switch (obstacle) {
    case old_factory: return "it runs GlideinWMS 3.10 or earlier; ask its operators to upgrade";
    case configured: return "its request_format is 3.10; set that to auto";
    case old_ids:
      return "credential_ids is 3.10; set it to 3.11, after which Factories no longer count the present "
             "pilots as ours";
    case unknown_version:
      return "it does not tell its version; ask its operators, and set its request_format to 3.10 or 3.11";
    case needs_proxy:
      return "some entries need more than a SciToken; leave them out with `entries`, or use `mint` to "
             "limit each token to one site";
    case needs_parameter:
      return "some entries ask for a parameter such as project_id; leave them out with `entries`, or use "
             "`mint` to limit each token to one site";
  }
  std::unreachable();
}

std::optional<std::string> exposure(const Secret& token, const Entry& entry, FormatObstacle obstacle,
                                    UnixTime now) {
  const bool is_certain = FactoryVersion::of(entry).transform(&FactoryVersion::takes_3_11_format) == true;
  // With `request_format: 3.10` the operator has answered for a Factory that does not tell its version.
  const bool is_possible =
      entry.ad.text("GlideinWMSVersion").contains("UNKNOWN") && obstacle != FormatObstacle::configured;
  if (!is_certain && !is_possible) return std::nullopt;
  const auto risks = risks_of(token, now);
  return fmt::format(
      "Factory {} {} our submit token on to worker nodes, where jobs can read it{}{}. It gets "
      "the 3.10 request format because {}",
      entry.id.factory_name(), is_certain ? "passes" : "may pass", risks.empty() ? "" : ", and the token ",
      fmt::join(risks, " and "), explain(obstacle));
}

}  // namespace glidepath::credentials
