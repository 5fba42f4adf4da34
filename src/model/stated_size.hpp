#pragma once

#include <optional>

#include "base/classad/value.hpp"
#include "config/pilot_settings.hpp"
#include "model/resources.hpp"

/// What an entry's ad and our attrs say about the size of its pilots.
namespace glidepath {

/// The cores of one node, as GlideinWMS takes them. Nothing if the entry gives no usable number.
std::optional<Count> cpus_of(const Ad& entry);
Count nodes_of(const Ad& entry);

/// Whether this attribute of an entry's ad is a setting of its pilots, and not the Factory's own business.
bool describes_pilots(std::string_view attribute);

/// What a pilot goes by: the entry's constant, or else our attr, or else the entry's default parameter.
const Value& pilot_setting(const Ad& entry, const config::PilotSettings& ours, const std::string& name);

/// The slots of a pilot. Each amount may be left open, or be `auto`.
struct StatedSize {
  StatedSize(const Ad& entry, const config::PilotSettings& ours);

  Room at_most;                 // A job that does not fit this is ruled out.
  Room assumed;                 // What to count on until a pilot has shown more.
  Count slots = 1;              // Of one startd.
  Count startds = 1;            // Of one pilot.
  bool cores_are_open = false;  // The pilot is to take what it finds, and there is no estimate.

  [[nodiscard]] double cores_of_a_startd() const { return assumed.free.cpus * static_cast<double>(slots); }
};

/// A Factory publishes a number as such, or as text.
std::optional<double> positive_number(const Value& value);

}  // namespace glidepath
