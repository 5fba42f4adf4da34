#pragma once

#include <algorithm>

#include "base/time.hpp"
#include "config/limits.hpp"

namespace glidepath {

namespace safety {
class Gate;
}

/// The gate's leave to ask for a removal. Nothing else can make one, and without one the encoder
/// has no way to write anything but NO.
class Permit {
 public:
  [[nodiscard]] Removal level() const { return level_; }

  /// When the oldest answer behind it becomes too old to act on.
  [[nodiscard]] Instant expires() const { return expires_; }

  [[nodiscard]] Permit at_most(Removal level) const { return {std::min(level, level_), expires_}; }

 private:
  friend class safety::Gate;
  Permit(Removal level, Instant expires) : level_(level), expires_(expires) {}

  Removal level_;
  Instant expires_;
};

}  // namespace glidepath
