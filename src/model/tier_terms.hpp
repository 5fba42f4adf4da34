#pragma once

#include <cstddef>
#include <optional>

#include "model/pilot_life.hpp"

namespace glidepath {

/// The tier that one group's request at one entry is in, and what each pilot there takes of it.
struct TierTerms {
  std::size_t tier = 0;           // Its place in the configuration.
  bool is_certain = true;         // False if that tier's `entries` ends in error. Then no pilot is asked for.
  std::optional<double> cores{};  // Nothing if the entry leaves them open, and no pilot has shown them.
  std::optional<double> price{};  // Of a pilot-hour. Nothing if it cannot be worked out.
  PilotLife life{};
};

}  // namespace glidepath
