#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace glidepath::http {

/// The few URLs that pass unharmed through a Factory's submit file and a pilot's shell.
struct Url {
  bool secure = false;
  std::string authority;  // The host and port as written.
  std::string host;
  std::uint16_t port = 0;
  std::string path;  // Empty, or starts with a slash.

  static Result<Url> parse(std::string_view text);
};

struct HostAndPort {
  std::string_view host;
  std::optional<std::string_view> port;
};

/// Splits `host`, `host:port` or `[::1]:port`, and checks neither part.
HostAndPort split_host_and_port(std::string_view text);

/// A host name, an IPv4 address, or an IPv6 address in brackets.
bool is_host(std::string_view text);
std::string_view without_brackets(std::string_view host);

/// Only an IPv6 address gets them.
std::string with_brackets(std::string_view host);

std::optional<std::uint16_t> parse_port(std::string_view text);

}  // namespace glidepath::http
