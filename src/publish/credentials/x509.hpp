#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/validity.hpp"

namespace glidepath::credentials {

struct Proxy {
  std::string owner;    // As /DC=org/CN=name: the last subject that is not a CA's, which renewals keep.
  std::string subject;  // Of the first certificate, as RFC 4514 writes it. Each renewal has a new one.
  Validity validity;    // Of the whole chain.
};

/// Nothing unless the PEM text is a whole chain with an owner.
std::optional<Proxy> parse_proxy(std::string_view pem);

}  // namespace glidepath::credentials
