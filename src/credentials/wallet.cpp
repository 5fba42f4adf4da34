#include "credentials/wallet.hpp"

#include <algorithm>
#include <set>

#include "credentials/jwt.hpp"
#include "util/crypto.hpp"

namespace glidepath::credentials {
namespace {

Result<Secret> read_scitoken(const Path& file, UnixTime now) {
  const auto content = read_file(file, 65536);
  if (!content) return std::unexpected(content.error());
  const auto validity = validity_of(trim(*content));
  if (!validity) return fail("{} does not hold a token", file.string());
  if (validity->expires && *validity->expires <= now) {
    return fail("the token {} expired at {}", file.string(), format_time(*validity->expires));
  }
  if (validity->not_before > now) {
    return fail("the token {} is not valid before {}", file.string(), format_time(*validity->not_before));
  }
  return Secret(std::string(trim(*content)));
}

}  // namespace

std::string id_of(std::string_view path) {
  // The first eight base32 digits of the MD5, which are its first five bytes.
  std::uint64_t bits = 0;
  for (const char byte : crypto::md5(path).substr(0, 5)) bits = bits << 8U | static_cast<unsigned char>(byte);
  std::string id;
  for (int shift = 35; shift >= 0; shift -= 5) id += "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[bits >> shift & 31U];
  return id;
}

const Result<Secret>& Wallet::scitoken(const Path& file) {
  if (!scitokens_.contains(file)) scitokens_.emplace(file, read_scitoken(file, now_));
  return scitokens_.at(file);
}

const Result<PilotTokenMint>& Wallet::mint() {
  if (!mint_) mint_ = PilotTokenMint::open(config_.pool);
  return *mint_;
}

Result<std::vector<Ticket>> Wallet::tickets_for(const config::Group& group, const Entry& entry) {
  const std::string domain(entry.ad["GLIDEIN_TrustDomain"].string().value_or("Grid"));
  const std::string method(entry.ad["GLIDEIN_SupportedAuthenticationMethod"].string().value_or("grid_proxy"));
  auto why_none = fmt::format("no credential fits its trust domain '{}' and method '{}'", domain, method);
  std::vector<Ticket> tickets;
  for (const auto& credential : group.credentials) {
    if (credential.trust_domain != domain || !(method == "scitoken" || method.contains("grid_proxy")))
      continue;
    const auto& token = scitoken(credential.file);
    if (!token) {
      why_none = token.error();
      continue;
    }
    const auto id = id_of(credential.file_as_written);
    tickets.push_back({.id = id,
                       .security_class = credential.security_class,
                       .parameters = {{"ScitokenId", Secret(id)}, {"frontend_scitoken", *token}},
                       .files = {{id, *token}}});
  }
  if (tickets.empty()) return std::unexpected(why_none);
  return tickets;
}

Result<std::optional<Secret>> Wallet::pilot_token_for(const Entry& entry) {
  if (!config_.pool.pilot_signing_key) return std::nullopt;
  if (entry.ad.text("GlideinParamCONDOR_VERSION").empty() || entry.ad["GLIDEIN_Site"].is_undefined())
    return std::nullopt;
  if (!mint()) return std::unexpected(mint().error());
  return mint()->mint_for(entry.ad.text("GLIDEIN_Site"), config_.pool, now_);
}

std::vector<std::string> Wallet::problems() {
  std::set<std::string> found;
  for (const auto& group : config_.groups) {
    for (const auto& credential : group.credentials) {
      if (const auto& token = scitoken(credential.file); !token) found.insert(token.error());
    }
  }
  if (config_.pool.pilot_signing_key && !mint()) found.insert(mint().error());
  return {found.begin(), found.end()};
}

}  // namespace glidepath::credentials
