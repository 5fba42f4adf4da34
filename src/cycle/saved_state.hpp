#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "cycle/shared_downtimes.hpp"
#include "model/ledger.hpp"
#include "model/operator_orders.hpp"
#include "model/plan.hpp"
#include "model/publish_result.hpp"
#include "model/source.hpp"
#include "safety/known_schedds.hpp"
#include "safety/optional_schedds.hpp"

namespace glidepath::cycle {

/// What outlives a restart. docs/internals/architecture.md describes the stored form.
struct State {
  static constexpr int format = 4;

  std::map<std::string, GroupMemory> groups;
  safety::KnownSchedds known_schedds;
  safety::OptionalSchedds optional_schedds;
  std::map<GroupEntry, std::optional<Count>>
      removing;  // The turns under the removal budget, and what each covers.
  KnownIds pilot_ids;
  std::set<CredentialAt> uncounted_credentials;  // See DrainWatch.
  std::optional<UnixTime> history_counted_at;
  std::map<SourceId, UnixTime> ignored_until;  // Schedds and Factory collectors, which may share a name.
  Orders orders;
  DowntimesSeen downtimes_seen;
  std::string origin_of_downtimes;                  // Never stored.
  std::map<std::string, SpentFigure> stated_spent;  // By tier: `glidepath budget`, until the ledger has it.

  LedgerPtr ledger;                    // Has a file of its own, which is written first.
  std::optional<Count> ledger_serial;  // So an older one, or none, shows that the ledger was lost.

  /// What each Factory collector last offered: each entry's site, by the entry's name. An order's names are
  /// checked against this, so that it can be done while a Factory fails or the service is stopped.
  std::map<std::string, std::map<std::string, std::string>> offered;

  void note_offered(const std::string& collector, const FactoryAds& ads);

  [[nodiscard]] SharedDowntimes shared_downtimes() const {
    return {orders.downtimes, downtimes_seen, origin_of_downtimes};
  }
  void set_downtimes(SharedDowntimes shared);

  /// Drops the orders whose time is up.
  void expire_orders(UnixTime now);

  /// The same for drains and ignored sources, which must not come back with a clock that is set back. A
  /// downtime should, so it stays stored until an operator's next order.
  void expire_leave_to_remove(UnixTime now);
};

std::string encode(const State& state);
Result<State> decode_state(std::string_view text);

}  // namespace glidepath::cycle
