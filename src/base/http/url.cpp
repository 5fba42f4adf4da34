#include "base/http/url.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace glidepath::http {

Result<Url> Url::parse(std::string_view text) {
  const bool secure = text.starts_with("https://");
  if (!secure && !text.starts_with("http://"))
    return fail("'{}' does not start with http:// or https://", text);
  const auto rest = text.substr(text.find("//") + 2);
  const auto authority = rest.substr(0, rest.find('/'));
  const auto path = rest.substr(authority.size());
  const auto [host, port_text] = split_host_and_port(authority);
  const auto port = parse_port(port_text.value_or(secure ? "443" : "80"));
  if (!is_host(host) || !port) return fail("'{}' has no usable host and port", text);

  // Clients resolve dots before they ask, and would ask for another path than ours.
  const auto is_dots = [](std::string_view part) { return part == "." || part == ".."; };
  if (!path.empty() && (!is_name(path, "/._-+~") || std::ranges::any_of(split(path, "/"), is_dots))) {
    return fail("the path of '{}' may use only letters, digits and any of /._-+~, and no . or .. alone",
                text);
  }
  return Url{secure, std::string(authority), std::string(without_brackets(host)), *port, std::string(path)};
}

HostAndPort split_host_and_port(std::string_view text) {
  const auto colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  if (colon == std::string_view::npos) return {text, std::nullopt};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

bool is_host(std::string_view text) {
  const auto bare = without_brackets(text);
  return is_name(bare, bare == text ? "._-" : ":.") && !text.starts_with('-');
}

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

std::string with_brackets(std::string_view host) {
  return host.contains(':') ? fmt::format("[{}]", host) : std::string(host);
}

std::optional<std::uint16_t> parse_port(std::string_view text) {
  const auto port = parse_integer(text).value_or(0);
  if (port < 1 || port > 65535) return std::nullopt;
  return static_cast<std::uint16_t>(port);
}

}  // namespace glidepath::http
