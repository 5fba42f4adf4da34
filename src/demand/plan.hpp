#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "demand/matching.hpp"
#include "demand/orders.hpp"
#include "demand/removal.hpp"
#include "demand/sizing.hpp"

namespace glidepath::demand {

/// What one cycle leaves to the next about one entry.
struct EntryMemory {
  History history;
  std::optional<Count> last_max;
  Count matching_shapes = 0;
  std::map<ShapeId, bool> shapes_in_error;  // True for one that matched before it ended in error.

  bool operator==(const EntryMemory&) const = default;
};

struct GroupMemory {
  std::map<EntryId, EntryMemory> entries;
  std::shared_ptr<const std::vector<ShapeId>> shapes;  // Sorted. Not stored, so unknown after a restart.
};

/// What a group that is not blind sees at one entry.
struct Evidence {
  Matches jobs;
  EntrySlots slots;
  std::string skipped_ad;    // A slot or a Factory's report that could not be read, and may be from here.
  bool match_broke = false;  // Jobs that used to match now end in error.
};

struct EntryPlan {
  EntryPtr entry;
  std::optional<Evidence> evidence{};
  std::optional<PilotCounts> pilots{};
  bool down = false;
  Size size{};
  Proposal removal{};
  std::vector<std::string> lacks{};  // Attributes that the match reads.
};

struct GroupPlan {
  View view = View::blind;
  std::vector<EntryPlan> entries;
  JobTotals jobs;    // Meaningless while blind.
  PoolTotals slots;  // Likewise.
  GroupMemory memory;
  std::vector<std::string> warnings;
};
using GroupPlanPtr = std::shared_ptr<const GroupPlan>;

struct Brief {
  const config::Config& config;
  const config::Group& group;
  const Sight& sight;
  const Orders& orders;
  UnixTime now;
  MatchCache* cache = nullptr;
};

/// What one group asks of each entry. Depends on its arguments alone.
///
/// Short of a full view it follows rule R3: blind, it asks for nothing new and holds the last
/// maximum; half-blind, it grows for the jobs it sees and its maximum does not fall.
GroupPlan plan_group(const Brief& brief, GroupMemory memory);

/// Its expressions see one time throughout a cycle, and the same again when the cycle is replayed.
config::Group with_clock_stopped(config::Group group, UnixTime now);

/// Rule R3 for a group that could not plan at all: the last plan, asking for nothing new.
GroupPlan held(const GroupPlan& last);

}  // namespace glidepath::demand
