#include "base/jwt.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/crypto.hpp"
#include "base/text.hpp"

namespace glidepath {
namespace {

/// An object, unless the text is not a token.
nlohmann::json claims_of(std::string_view token) {
  const auto parts = split(token, ".");
  if (std::ranges::count(token, '.') != 2 || parts.size() != 3 || !crypto::from_base64url(parts[2]))
    return nullptr;
  const auto decode = [](std::string_view part) {
    return nlohmann::json::parse(crypto::from_base64url(part).value_or(""), nullptr, false);
  };
  return decode(parts[0]).is_object() ? decode(parts[1]) : nullptr;
}

std::string encode(JwtFields fields) {
  std::string members;
  for (const auto& [name, value] : fields) {
    const auto json = std::visit([](const auto& each) { return nlohmann::json(each); }, value);
    members += fmt::format(R"({}"{}":{})", members.empty() ? "" : ",", name,
                           json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  return crypto::base64url('{' + members + '}');
}

}  // namespace

std::optional<Validity> validity_of(std::string_view token) {
  const auto claims = claims_of(token);
  if (!claims.is_object()) return std::nullopt;
  const auto time = [&](const char* claim) -> std::optional<UnixTime> {
    if (!claims.contains(claim) || !claims[claim].is_number()) return std::nullopt;
    return static_cast<UnixTime>(std::clamp(claims[claim].get<double>(), 0.0, 1e11));
  };
  return Validity{.not_before = time("nbf"), .expires = time("exp"), .issued = time("iat")};
}

Result<std::string> token_in(std::string_view bytes) {
  const auto text = text_in(bytes);
  if (!text) return std::unexpected(text.error());
  auto lines = split(*text, "\r\n");
  std::erase_if(lines,
                [](std::string_view line) { return trim(line).empty() || trim(line).starts_with('#'); });
  if (lines.size() > 1) return fail("it has {} lines of text; put one token on one line", lines.size());
  if (lines.empty() || !validity_of(trim(lines.front())))
    return fail("a token is three parts of base64url, joined by dots");
  return std::string(trim(lines.front()));
}

std::optional<std::string> subject_of(std::string_view token) {
  const auto claims = claims_of(token);
  if (!claims.contains("sub") || !claims["sub"].is_string()) return std::nullopt;
  return claims["sub"].get<std::string>();
}

bool is_wildcard_audience(std::string_view audience) {
  return audience == "ANY" || audience == "https://wlcg.cern.ch/jwt/v1/any";
}

bool is_for_any_audience(std::string_view token) {
  const auto claims = claims_of(token);
  if (!claims.contains("aud")) return true;
  const auto& audiences = claims["aud"];  // A lone string iterates as a list of one.
  return audiences.empty() ||
         std::any_of(audiences.begin(), audiences.end(), [](const nlohmann::json& audience) {
           return audience.is_string() && is_wildcard_audience(audience.get<std::string>());
         });
}

std::string unsigned_token(JwtFields header, JwtFields claims) {
  return encode(header) + '.' + encode(claims);
}

}  // namespace glidepath
