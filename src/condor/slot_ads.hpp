#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "condor/session.hpp"

namespace glidepath::condor {

/// The whole ads of pilots' slots, which matchmaking needs: of each that has a core free, and of each entry's
/// newest pilots. They are large, so one is read again only when it has changed, and only so many in a cycle.
class SlotAds {
 public:
  /// Returns the pool. A slot whose ad cannot be fetched now keeps its last one, or has none.
  Task<std::shared_ptr<Pool>> add_to(std::shared_ptr<Pool> pool, Session session, std::string collector,
                                     const config::Config& config);

 private:
  using NamedSlot = std::pair<std::string, Slot>;

  struct Held {
    RawAdPtr ad;
    std::pair<UnixTime, Count> version;
    bool was_free = false;
    Count read_in = 0;  // The number of that read.
  };

  [[nodiscard]] std::vector<const NamedSlot*> due_among(std::span<NamedSlot* const> wanted) const;
  /// Returns whether there is time and hope for another query.
  Task<bool> fetch(std::span<const NamedSlot* const> slots, const Session& session,
                   const std::string& collector);

  std::unordered_map<std::string, Held> held_;  // By the slot's name.
  Count reads_ = 0;
  int failures_left_ = 0;
};

}  // namespace glidepath::condor
