#pragma once

#include <string>
#include <vector>

#include "base/classad/value.hpp"

namespace glidepath::config {

struct Staging;

/// What a group's `attrs` and `start`, with the top level's, make of its pilots.
struct PilotSettings {
  Ad attrs;                            // As text. Only a hash, unless it sets the pilot's size or life.
  std::vector<std::string> published;  // In the slot's ad, as `Name = expression`. Has a Requirements.
};

PilotSettings pilot_settings(const Staging& top, const Staging& group);

}  // namespace glidepath::config
