#pragma once

#include <string>

#include "base/result.hpp"
#include "base/time.hpp"

namespace glidepath::http {

/// The body of an HTTP or HTTPS GET that answers 200, up to 8 MiB. Uses no proxy and follows no redirect.
Result<std::string> fetch(const std::string& url, Seconds timeout);

}  // namespace glidepath::http
