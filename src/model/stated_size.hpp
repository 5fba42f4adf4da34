#pragma once

#include <optional>

#include "base/classad/value.hpp"
#include "model/resources.hpp"

/// What an entry's ad says about the size of its pilots.
namespace glidepath {

/// The cores of one node, as GlideinWMS takes them. Nothing if the entry gives no usable number.
std::optional<Count> cpus_of(const Ad& entry);
Count nodes_of(const Ad& entry);

/// One node of a pilot. The ad may leave each amount open, or say `auto`.
struct StatedSize {
  explicit StatedSize(const Ad& entry);

  std::optional<double> cpus;
  std::optional<double> memory;
  std::optional<double> gpus;  // `unknown_amount` if the pilot is to detect them.
  Room at_most;                // A job that does not fit this is ruled out by the ad.
  Room assumed;                // What to count on until a pilot has shown more.
};

/// A Factory publishes a number as such, or as text.
std::optional<double> positive_number(const Value& value);

}  // namespace glidepath
