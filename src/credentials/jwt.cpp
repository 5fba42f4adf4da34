#include "credentials/jwt.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "util/crypto.hpp"
#include "util/text.hpp"

namespace glidepath::credentials {

std::optional<Validity> validity_of(std::string_view token) {
  const auto parts = split(token, ".");
  if (!is_name(token, "-_.") || parts.size() != 3) return std::nullopt;
  const auto claims = nlohmann::json::parse(crypto::from_base64url(parts[1]).value_or(""), nullptr, false);
  if (!claims.is_object()) return std::nullopt;
  const auto time = [&](const char* claim) -> std::optional<UnixTime> {
    if (!claims.contains(claim) || !claims[claim].is_number()) return std::nullopt;
    return static_cast<UnixTime>(std::clamp(claims[claim].get<double>(), 0.0, 1e11));
  };
  return Validity{time("nbf"), time("exp")};
}

}  // namespace glidepath::credentials
