#pragma once

#include <fnmatch.h>

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "model/factory.hpp"

/// What an operator has asked for with `down` and `drain`, or with `downtimes` in the configuration.
namespace glidepath {

/// An entry's GLIDEIN_Site, or its short name if it gives none.
inline std::string site_of(const Entry& entry) {
  const auto site = entry.ad.text("GLIDEIN_Site");
  return site.empty() ? entry.id.short_name() : site;
}

/// Whether `name` is `pattern` itself, or fits it as a shell pattern such as `CERN*`.
inline bool fits_pattern(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

/// An empty part stands for all.
struct Scope {
  std::string group{};
  std::string entry{};  // A name or a pattern, with or without @<instance>@<factory>.
  std::string site{};   // A name or a pattern.

  /// False for a whole group, and for everything.
  [[nodiscard]] bool names_entries() const { return !entry.empty() || !site.empty(); }

  [[nodiscard]] bool covers(const std::string& group_name, const EntryId& id,
                            const std::string& site_name = {}) const {
    return (group.empty() || group == group_name) && (site.empty() || fits_pattern(site, site_name)) &&
           (entry.empty() || fits_pattern(entry, id.name) || fits_pattern(entry, id.short_name()));
  }

  [[nodiscard]] bool covers(const std::string& group_name, const Entry& offered) const {
    return covers(group_name, offered.id, site.empty() ? "" : site_of(offered));
  }

  bool operator==(const Scope&) const = default;
};

/// Names a downtime on both instances of `ha`.
struct DowntimeId {
  std::string origin{};  // The instance on which it was set, a slash, and what tells its states apart.
  Count number = 0;

  auto operator<=>(const DowntimeId&) const = default;
};

struct Downtime {
  Scope scope;
  UnixTime start = 0;
  std::optional<UnixTime> end;  // Inclusive.
  std::string reason{};
  bool configured = false;  // It stands in the configuration, so it is never saved with the state.
  DowntimeId id{};

  [[nodiscard]] bool holds_at(UnixTime now) const { return start <= now && now <= end.value_or(now); }
  bool operator==(const Downtime&) const = default;
};

struct Drain {
  Scope scope;
  Removal level = Removal::idle;
  bool excess_only = false;  // Keeps the usual maximum.
  std::optional<UnixTime> end;
};

struct Orders {
  std::vector<Downtime> downtimes;
  std::vector<Drain> drains;
};

/// The operator's commands and the configuration's downtimes, less the downtimes that are over.
inline Orders with_configured_downtimes(Orders orders, const config::Config& config, UnixTime now) {
  for (const auto& each : config.health.downtimes) {
    orders.downtimes.push_back({.scope = {each.group, each.entry, each.site},
                                .start = each.from,
                                .end = each.until,
                                .reason = each.reason,
                                .configured = true});
  }
  std::erase_if(orders.downtimes, [&](const Downtime& each) { return each.end.value_or(now) < now; });
  return orders;
}

}  // namespace glidepath
