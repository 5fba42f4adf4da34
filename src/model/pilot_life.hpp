#pragma once

#include <optional>

#include "base/time.hpp"
#include "config/config.hpp"

namespace glidepath {

/// The longest that a pilot of one group can take at one entry.
struct PilotLife {
  Seconds queueing{};
  Seconds running{};
  std::optional<Seconds> stated_walltime{};
};

PilotLife pilot_life(const config::Group& group, const Ad& entry);

}  // namespace glidepath
