#pragma once

#include <optional>

#include "base/time.hpp"

namespace glidepath {

/// When a token or certificate may be used.
struct Validity {
  std::optional<UnixTime> not_before{};
  std::optional<UnixTime> expires{};
  std::optional<UnixTime> issued{};

  /// From start to end, or from `now` if it names no start. Nothing if it never expires.
  [[nodiscard]] std::optional<Seconds> lifetime(UnixTime now) const {
    return expires.transform(
        [&](UnixTime end) { return Seconds{end - issued.value_or(not_before.value_or(now))}; });
  }

  [[nodiscard]] bool ends_within(Seconds span, UnixTime now) const {
    return expires && *expires <= now + span.count();
  }
};

}  // namespace glidepath
