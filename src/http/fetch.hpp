#pragma once

#include <string>

#include "util/result.hpp"
#include "util/time.hpp"

namespace glidepath::http {

/// The body of a plain-HTTP GET that answers 200, up to 8 MiB. Uses no proxy and follows no redirect.
/// A name lookup cannot be interrupted, so one that outlasts `timeout` ends when the resolver gives up.
Result<std::string> fetch(const std::string& url, Seconds timeout);

}  // namespace glidepath::http
