#pragma once

#include <optional>

#include "base/classad/value.hpp"
#include "model/permit.hpp"

namespace glidepath::publish {

/// A reading of a Factory collector's clock. It had reached `said` by our `heard`, so whatever is
/// worked out from it errs towards the earlier time.
struct RemoteClock {
  UnixTime said;
  Instant heard;

  [[nodiscard]] UnixTime at(Instant instant) const {
    return said + std::chrono::floor<Seconds>(instant - heard).count();
  }
};

/// Rule R5: the value of ReqRemoveExcess. A removal lapses inside the Factory unless we renew it.
inline Value removal_value(const std::optional<Permit>& permit, bool leased,
                           const std::optional<RemoteClock>& clock, Instant now) {
  if (!permit || permit->expires() <= now || (leased && !clock)) return std::string(to_string(Removal::no));
  if (!leased) return std::string(to_string(permit->level()));
  return Value::Source{fmt::format(R"(ifThenElse(time() < {}, "{}", "NO"))", clock->at(permit->expires()),
                                   to_string(permit->level()))};
}

}  // namespace glidepath::publish
