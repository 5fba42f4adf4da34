#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cycle/ledger_sharing.hpp"
#include "cycle/shared_downtimes.hpp"
#include "cycle/shared_ids.hpp"

namespace glidepath::cycle {

/// What a heartbeat passes on to the other instance. A Factory's other customers can read it.
struct Notes {
  /// Rises only if a release could mistake what a later one writes. A new part needs no new format.
  static constexpr int format = 1;

  Count number = 0;                // Rises with each change within a run.
  bool has_led = false;            // In this run.
  std::optional<UnixTime> time{};  // By its wall clock, while a downtime's end depends on that.
  std::optional<SharedDowntimes> downtimes{};
  std::optional<SharedLedger> ledger{};
  std::map<std::string, Seconds> schedds{};  // For how long each has been missing.
  SharedIds ids{};
};

struct EncodedNotes {
  std::string text;
  std::vector<std::string> left_out;  // The parts for which a heartbeat has no room.
};

/// Leaves out each downtime's reason.
EncodedNotes encode(const Notes& notes);

/// Passes over each part that it cannot read. Nothing for another format.
std::optional<Notes> decode_notes(std::string_view text);

}  // namespace glidepath::cycle
