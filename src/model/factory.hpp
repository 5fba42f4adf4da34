#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "model/row.hpp"
#include "model/warning.hpp"
#include "model/writer.hpp"

namespace glidepath {

/// Two Factory collectors may offer entries of the same name.
struct EntryId {
  std::string collector;
  std::string name;  // <entry>@<instance>@<factory>

  [[nodiscard]] std::string short_name() const { return name.substr(0, name.find('@')); }
  [[nodiscard]] std::string factory_name() const { return name.substr(name.find('@') + 1); }
  auto operator<=>(const EntryId&) const = default;
};

/// A group, by its name, at an entry.
using GroupEntry = std::pair<std::string, EntryId>;

/// Why a group's request to an entry could not be made.
using SkippedEntries = std::map<GroupEntry, std::string>;

struct Entry {
  EntryId id;
  Ad ad;
};
using EntryPtr = std::shared_ptr<const Entry>;

struct FactoryKey {
  std::string id;
  std::string pem;
};

/// One group's pilots at one entry, as the Factory counts them.
struct PilotCounts {
  Count idle = 0;
  Count running = 0;
  std::optional<Count> held{};
};

/// Named as in a Factory's ad, after GlideinMonitor. We act on a few, and pass all on to the monitoring ads.
NAMED_ENUM(FactoryCounter, StatusIdle, StatusRunning, StatusHeld, StatusWait, RequestedIdle,
           RequestedAdjustedIdle, RequestedMaxGlideins, StatusPending, StatusStageIn, StatusIdleOther,
           StatusStageOut, StatusRunningCores, RequestedIdleCores, RequestedMaxCores)

/// The GlideinMonitor values in a Factory's report on one group at one entry. There are tens of thousands of
/// those, so this is no Ad.
struct ClientCounters {
  std::array<std::optional<Count>, all_values<FactoryCounter>.size()> values{};

  std::optional<Count> operator[](FactoryCounter counter) const {
    return values.at(std::to_underlying(counter));
  }
};

/// What a Factory collector says about one group at one entry.
struct ClientStatus {
  std::optional<PilotCounts> pilots;
  bool unreadable = false;  // The Factory gave counts, but not usable ones.
  ClientCounters counters{};
  Count published_max = 0;       // In the requests of ours that it holds.
  Count published_requests = 0;  // One for each credential.
  Count published_idle = 0;
  UnixTime heard_at = 0;  // When the collector got the counts, by its own clock.
};

/// What a Factory collector holds, less whatever came from the wrong identity.
struct FactoryAds {
  std::vector<EntryPtr> entries;
  std::map<std::string, FactoryKey> keys;                               // By <instance>@<factory>.
  std::map<std::pair<std::string, std::string>, ClientStatus> clients;  // By client and entry name.
  std::map<Writer, UnixTime> writers;  // Of the requests under our name, and when each was last heard from.
  Warnings warnings;

  /// Null if it is not offered.
  [[nodiscard]] const Entry* entry_named(const std::string& name) const;

  [[nodiscard]] const ClientStatus& client_status(const std::string& client, const std::string& entry) const;
};
using FactoryAdsPtr = std::shared_ptr<const FactoryAds>;

}  // namespace glidepath
