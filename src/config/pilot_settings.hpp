#pragma once

#include <string>
#include <vector>

#include "base/classad/value.hpp"

namespace glidepath::config {

struct Attr;
struct Staging;

/// What a group's `attrs` and `start`, with the top level's, make of its pilots.
struct PilotSettings {
  Ad attrs;                            // As text. Only a hash, unless it sets the pilot's size or life.
  std::vector<std::string> published;  // In the slot's ad, as `Name = expression`. Has a Requirements.
};

/// Any attr that neither sizes a pilot nor stands in its slots' ads. Its value is never recorded or printed.
bool may_be_secret(const Attr& attr);

PilotSettings pilot_settings(const Staging& top, const Staging& group);

}  // namespace glidepath::config
