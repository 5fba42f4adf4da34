#include "publish/credentials/auth_method.hpp"

#include <algorithm>

namespace glidepath::credentials {
namespace {

using config::Credential;
using Type = Credential::Type;

/// A Factory searches the text for these in this order, and stops at the first.
std::optional<Type> type_served(std::string_view method) {
  for (const auto type :
       {Type::scitoken, Type::grid_proxy, Type::key_pair, Type::auth_file, Type::username_password}) {
    if (method.contains(to_string(type))) return type;
  }
  return std::nullopt;
}

bool satisfies(const Credential& credential, const config::CredentialParameters& parameters,
               const std::string& word) {
  if (const auto name = config::parameter_name(word)) return parameters.contains(*name);
  if (word == to_string(credential.type) || word == "any" || word == "idtoken") return true;
  if (word == "grid_proxy" || word == "x509_cert" || word == "voms_attr")
    return credential.type == Type::grid_proxy || credential.type == Type::scitoken;
  return (word == "glideinproxy" || word == "glidein_proxy") && credential.pilot_proxy;
}

}  // namespace

AuthMethod::AuthMethod(const Entry& entry)
    : trust_domain_(entry.ad["GLIDEIN_TrustDomain"].string().value_or("Grid")),
      text_(entry.ad["GLIDEIN_SupportedAuthenticationMethod"].string().value_or("grid_proxy")),
      type_(type_served(text_)),
      needs_remote_username_(type_ == Type::key_pair && entry.ad.text("GLIDEIN_GridType") != "ec2" &&
                             !entry.ad.text("GLIDEIN_Gatekeeper").contains('@')) {}

bool AuthMethod::admits(const Credential& credential) const {
  return !credential.is_payload() && is_in_domain(credential) &&
         (credential.type == type_ || (credential.type == Type::scitoken && type_ == Type::grid_proxy));
}

bool AuthMethod::takes_parameters() const {
  return std::ranges::any_of(split(text_, ";+, "),
                             [](std::string_view word) { return config::parameter_name(word).has_value(); });
}

std::optional<std::string> AuthMethod::lack(const Credential& credential,
                                            const config::CredentialParameters& parameters) const {
  const auto is_met = [&](std::string_view word) { return satisfies(credential, parameters, lower(word)); };
  for (const auto term : split(text_, ";+")) {
    if (std::ranges::none_of(split(term, ", "), is_met)) return std::string(trim(term));
  }
  if (needs_remote_username_ && !is_met("remote_username")) return "remote_username";
  return std::nullopt;
}

std::string AuthMethod::why_none() const {
  auto why = fmt::format("no credential fits its trust domain '{}' and method '{}'", trust_domain_, text_);
  if (!type_) return why + ", which names no type that a Factory takes from us";
  if (text_.contains(','))
    return fmt::format("{}, of which a Factory takes only {} from us", why, to_string(*type_));
  return why;
}

}  // namespace glidepath::credentials
