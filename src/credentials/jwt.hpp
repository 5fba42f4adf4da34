#pragma once

#include <optional>
#include <string_view>

#include "util/time.hpp"

namespace glidepath::credentials {

struct Validity {
  std::optional<UnixTime> not_before;
  std::optional<UnixTime> expires;
};

/// What a JSON Web Token says of itself, signature unchecked. Nothing if the text is not one.
std::optional<Validity> validity_of(std::string_view token);

}  // namespace glidepath::credentials
