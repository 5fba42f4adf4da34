#include "config/site_health.hpp"

#include <algorithm>
#include <ctime>

#include "base/text.hpp"
#include "config/reader.hpp"

namespace glidepath::config {
namespace {

constexpr std::size_t most_downtimes = 1000;

/// strptime checks each part alone, and timegm would turn 31 February into 3 March. Nor is the year 30 taken
/// for 2030.
bool exists(const std::tm& parts) {
  const auto date = std::chrono::year{parts.tm_year + 1900} / (parts.tm_mon + 1) / parts.tm_mday;
  const bool is_leap_second = parts.tm_sec == 60 && parts.tm_min == 59;
  return date.ok() && parts.tm_year >= 0 && (parts.tm_sec < 60 || is_leap_second) &&
         std::chrono::abs(Seconds{parts.tm_gmtoff}) < std::chrono::days{1};
}

std::optional<UnixTime> read_time(const Field& field) {
  std::string text;
  if (!field.read(text)) return std::nullopt;
  const auto time = parse_time(text);
  if (!time) {
    field.error(fmt::format(
        "'{}' is not a time with a zone, on a day that exists, such as 2030-01-31T08:00:00+01:00", text));
  }
  return time;
}

/// An empty name, as a template may leave, must not widen a downtime to everything.
std::string read_scope_part(const Field& field) {
  std::string name;
  if (field.read(name) && name.empty()) field.error("must not be empty");
  return name;
}

PlannedDowntime read_downtime(const Field& item, const std::vector<std::string>& groups) {
  auto section = item.section();
  PlannedDowntime downtime{.group = read_scope_part(section["group"]),
                           .entry = read_scope_part(section["entry"]),
                           .site = read_scope_part(section["site"]),
                           .reason = {},
                           .from = read_time(section["from"]).value_or(0),
                           .until = read_time(section["until"])};
  section["reason"].read(downtime.reason);
  if (!section["group"] && !section["entry"] && !section["site"])
    item.error("needs a site, an entry or a group; for everything, write entry: \"*\"");
  if (downtime.until && downtime.until < downtime.from) section["until"].error("is before `from`");
  if (!downtime.group.empty() && !groups.empty() && !std::ranges::contains(groups, downtime.group)) {
    section["group"].error(fmt::format("unknown group '{}'; did you mean '{}'?", downtime.group,
                                       nearest(downtime.group, groups)));
  }
  return downtime;
}

std::vector<PlannedDowntime> read_downtimes(Section& top) {
  const auto items = top["downtimes"].items();
  if (items.size() > most_downtimes) {
    top["downtimes"].error(fmt::format("has {} items, and the most is {}", items.size(), most_downtimes));
    return {};
  }
  std::vector<std::string> groups;
  if (!items.empty() && top["groups"].is_section()) {
    for (const auto& group : top["groups"].named_items()) groups.push_back(group.first);
  }
  std::vector<PlannedDowntime> downtimes;
  downtimes.reserve(items.size());
  for (const auto& item : items) downtimes.push_back(read_downtime(item, groups));
  return downtimes;
}

}  // namespace

SiteHealth read_site_health(Section& top) {
  SiteHealth health;
  top["health"].section()["patience"].read(health.patience);
  health.downtimes = read_downtimes(top);
  return health;
}

std::optional<UnixTime> parse_time(std::string_view text) {
  const std::string terminated(text);
  // A YAML writer may put a space for the T.
  for (const auto* format : {"%Y-%m-%dT%H:%M:%S %z", "%Y-%m-%d %H:%M:%S %z"}) {
    std::tm parts{};
    if (::strptime(terminated.c_str(), format, &parts) != terminated.c_str() + terminated.size()) continue;
    if (!exists(parts)) return std::nullopt;
    const auto offset = parts.tm_gmtoff;  // timegm clears it.
    return std::max<UnixTime>(::timegm(&parts) - offset, 0);
  }
  return std::nullopt;
}

}  // namespace glidepath::config
