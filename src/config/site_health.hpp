#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace glidepath::config {

class Section;

/// An item of `downtimes`. An empty group, entry or site stands for all.
struct PlannedDowntime {
  std::string group, entry, site, reason;
  UnixTime from = 0;
  std::optional<UnixTime> until;
};

struct SiteHealth {
  Seconds patience = std::chrono::minutes{30};  // How long a condition must last to be a problem.
  std::vector<PlannedDowntime> downtimes;
};

/// Reads `health` and `downtimes`.
SiteHealth read_site_health(Section& top);

/// Reads ISO 8601 with an offset, such as 2030-01-31T08:00:00+01:00.
std::optional<UnixTime> parse_time(std::string_view text);

}  // namespace glidepath::config
