#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

namespace glidepath::http {

struct Get {
  std::string url;
  Seconds timeout;
  std::string via{};  // A host to connect to in place of the URL's, whose name and certificate still apply.
  std::size_t largest = std::size_t{8} << 20U;
  std::stop_token stop{};  // Ends the transfer within a second.
};

struct GetFailure {
  std::string why;
  bool connected = false;
};

/// The body of an HTTP or HTTPS GET that answers 200. Uses no proxy and follows no redirect.
std::expected<std::string, GetFailure> get(const Get& request);

/// The same, with a failure that names the URL.
Result<std::string> fetch(const std::string& url, Seconds timeout);

/// None if the name does not resolve.
std::vector<std::string> addresses_of(const std::string& host);

}  // namespace glidepath::http
