#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/count.hpp"
#include "base/time.hpp"
#include "model/ad_table.hpp"
#include "model/resources.hpp"

/// What a sizing policy carries from one cycle to the next. A zero means that nothing is known.
namespace glidepath {

/// One variant of an entry's pilots, as it was before its first job.
struct PilotTemplate {
  RawAdPtr ad{};     // Null if only its size is known.
  Resources size{};  // Of one slot.
  Count slots = 0;   // Of one startd.
  bool is_static = false;
  double weight = 0;  // The pilots that were like it, with earlier ones counting for less.

  bool operator==(const PilotTemplate&) const = default;
};

/// What the group's pilots at one entry have been like.
struct SeenPilots {
  std::vector<PilotTemplate> templates{};
  Count count = 0;
  UnixTime newest_at = 0;     // When we last saw a new one.
  std::vector<Count> tags{};  // Of the last few, so that each is counted once.
  Count settings = 0;         // A hash of the entry's and of ours, under which they ran.
  UnixTime settings_since = 0;

  bool operator==(const SeenPilots&) const = default;
};

/// A slot that stays free, although jobs that it accepts have waited long.
struct PassedOver {
  Count cycles = 0;
  double free_cpus = 0;

  bool operator==(const PassedOver&) const = default;
};

/// One kind of job that has passed over several slots of an entry.
struct Refusal {
  UnixTime until = 0;
  Count running = 0;  // Such jobs at the entry, when that was found.

  bool operator==(const Refusal&) const = default;
};

/// Whether an entry keeps up with the pilots that waiting jobs want of it.
struct Congestion {
  /// Since it last kept up, or was found full.
  struct Trial {
    Count wanted = 0;  // Throughout. 0 if none is under way.
    Count pilots = 0;  // In the pool, at its beginning.
    Count startds_joined = 0;
    Count seconds = 0;

    bool operator==(const Trial&) const = default;
  };

  // At the last look.
  UnixTime seen_at = 0;
  Count wanted = 0;
  Count pilots = 0;
  UnixTime newest_start = 0;

  Trial trial{};
  Count full_at = 0;       // The pilots that it ran when it was found full.
  Count seconds_full = 0;  // For how much longer that is believed.

  [[nodiscard]] bool is_full() const { return seconds_full > 0; }
  bool operator==(const Congestion&) const = default;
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
  bool was_asked = false;  // For a pilot, in the last cycle.
  double seconds_not_submitted = 0;
  double usual_delay = 0;  // In seconds: of late, the longest that a pilot was awaited before one joined.
  UnixTime needed_at = 0;  // When jobs last waited that could run nowhere else.
  SeenPilots pilots{};
  std::map<std::uint64_t, PassedOver> passed_over{};  // By a hash of the slot's name.
  std::map<std::uint64_t, Refusal> refusals{};        // By JobKind::id.
  Congestion congestion{};

  bool operator==(const LearnedOfEntry&) const = default;
};

/// Jobs that match alike and are of about one size: their shape, the log2 of their memory, and their GPUs.
using JobStreamId = std::tuple<std::uint64_t, int, Count>;

/// Jobs of a stream that have one ad. That of a running job is not read, so the stream remembers it.
struct Arrivals {
  RawAdPtr ad{};
  Count idle = 0;
  double weight = 0;  // How many have come, with earlier ones counting for less.
};

struct JobStream {
  Count jobs = 0;
  double arrivals = 0, endings = 0;  // Jobs a minute.
  std::vector<Arrivals> usual{};
};

struct LearnedOfGroup {
  UnixTime seen_at = 0;
  Count group_pilots = 0, frontend_pilots = 0, global_pilots = 0;
  std::map<JobStreamId, JobStream> streams{};
  std::size_t first_rank =
      0;  // Of its entries: 0 if one is in no tier, or else 1 for the first tier, and so on.
  UnixTime factory_unseen_since = 0;
};

/// The form in which the state and the records hold these. Reading passes over a name that it does not know.
using NamedNumbers = std::map<std::string, double, std::less<>>;

NamedNumbers to_numbers(const LearnedOfEntry& learned, AdTable& ads);
NamedNumbers to_numbers(const LearnedOfGroup& learned, AdTable& ads);
void from_numbers(const NamedNumbers& numbers, const AdTable& ads, LearnedOfEntry& learned);
void from_numbers(const NamedNumbers& numbers, const AdTable& ads, LearnedOfGroup& learned);

}  // namespace glidepath
