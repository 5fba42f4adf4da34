#include "credentials/exposure.hpp"

#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "credentials/jwt.hpp"

namespace glidepath::credentials {
namespace {

constexpr Seconds long_life = std::chrono::hours{6};

/// Versions read like "glideinWMS 3.11.3-1.el9" or "glideinWMS v3_11_3".
bool is_3_11_or_later(std::string_view version) {
  const auto start = version.find_first_of("0123456789");
  if (start == std::string_view::npos) return false;
  const auto numbers = split(version.substr(start), "._- ");
  const auto number = [&](std::size_t i) {
    return i < numbers.size() ? parse_integer(numbers[i]).value_or(0) : 0;
  };
  return std::pair(number(0), number(1)) >= std::pair(3, 11);
}

}  // namespace

std::optional<std::string> exposure(const std::string& name, const Secret& token, const Entry& entry,
                                    UnixTime now) {
  const auto version = entry.ad.text("GlideinWMSVersion");
  const bool is_certain = is_3_11_or_later(version);
  if (!is_certain && !version.contains("UNKNOWN")) return std::nullopt;

  std::vector<std::string> risks;
  if (validity_of(token.reveal()).value().lifetime(now).value_or(Seconds::max()) > long_life)
    risks.push_back("is long-lived (over " + format_duration(long_life) + ")");
  if (is_for_any_audience(token.reveal())) risks.emplace_back("is good for any audience");
  if (risks.empty()) return std::nullopt;
  return fmt::format(
      "the token of credential {} {}, and Factory {} {} passes it on to worker nodes; "
      "use short-lived tokens with each site's audience, as `mint` makes",
      name, fmt::join(risks, " and "), entry.id.factory_name(),
      is_certain ? "runs 3.11 or later, which" : "does not tell its version: 3.11");
}

}  // namespace glidepath::credentials
