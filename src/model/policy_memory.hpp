#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "base/count.hpp"
#include "base/time.hpp"

/// What a sizing policy carries from one cycle to the next. A zero means that nothing is known.
namespace glidepath {

/// The largest slot of the entry's pilots, when some were last in the pool.
struct LastPilot {
  Count cpus = 0, memory = 0, gpus = 0, disk = 0;
  Count slots = 0;  // On one node.
  bool is_static = false;
  UnixTime seen_at = 0;

  bool operator==(const LastPilot&) const = default;
};

/// One kind of job that leaves a fitting slot at the entry unused.
struct PassedOver {
  Count slot = 0;    // A hash of the name of the slot that is being watched.
  Count cycles = 0;  // For which that has stayed free.
  UnixTime refused_until = 0;
  Count running = 0;  // Such jobs at the entry, when it was found to refuse them.

  bool operator==(const PassedOver&) const = default;
};

struct LearnedOfEntry {
  Count nodes = 0;            // In the pool.
  UnixTime newest_start = 0;  // Of their startds.
  double seconds_without_a_join = 0;
  Count lost_pilots = 0;
  Count fewest_missing = 0;  // From the pool, in the last `seconds_missing`.
  Count seconds_missing = 0;
  Count seconds_not_joining = 0;
  UnixTime held_until = 0;
  LastPilot last_pilot{};
  std::map<std::uint64_t, PassedOver> passed_over{};  // By JobKind::id.

  bool operator==(const LearnedOfEntry&) const = default;
};

/// Jobs that match alike and are of about one size: their shape, the log2 of their memory, and their GPUs.
using JobStreamId = std::tuple<std::uint64_t, int, Count>;

struct JobStream {
  Count jobs = 0;
  double arrivals = 0, endings = 0;  // Jobs a minute.
};

struct LearnedOfGroup {
  UnixTime seen_at = 0;
  Count group_pilots = 0, frontend_pilots = 0, global_pilots = 0;
  std::map<JobStreamId, JobStream> streams{};
};

/// The form in which the state and the records hold these. Reading passes over a name that it does not know.
using NamedNumbers = std::map<std::string, double, std::less<>>;

NamedNumbers to_numbers(const LearnedOfEntry& learned);
NamedNumbers to_numbers(const LearnedOfGroup& learned);
void from_numbers(const NamedNumbers& numbers, LearnedOfEntry& learned);
void from_numbers(const NamedNumbers& numbers, LearnedOfGroup& learned);

}  // namespace glidepath
