#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/entry_set.hpp"
#include "model/job_outlook.hpp"
#include "model/job_share.hpp"
#include "model/operator_orders.hpp"
#include "model/policy_memory.hpp"
#include "model/resources.hpp"
#include "model/snapshot.hpp"
#include "model/tier_terms.hpp"
#include "model/warning.hpp"

/// What the planner finds and proposes for one group.
namespace glidepath {

/// Stands for the values of the job attributes that a group's match reads.
using ShapeId = std::uint64_t;

/// An entry tells this many shapes in error apart, and lets one id stand for the rest.
constexpr std::size_t most_shapes_in_error = 20;
constexpr ShapeId further_shapes = 0;

/// The jobs that match one entry.
struct Matches {
  Count cpus_per_pilot = 0;
  JobShare idle;
  JobShare old;  // Idle for ten minutes.
  Count idle_1h = 0;
  Count idle_voms = 0;
  Count idle_on_curbed_schedds = 0;
  Count running = 0;  // Anywhere.
  Count running_here = 0;
  Count pilots_running_jobs = 0;

  Count shapes = 0;
  std::set<ShapeId> shapes_in_error;
  std::string skipped_job;  // One that could not be read, and may be waiting for this entry.
};

/// The waiting jobs that match just these of the entries where pilots may be queued.
struct WaitingJobs {
  EntrySet entries;
  std::map<JobSize, Count> by_size{};  // With those that a schedd has yet to materialise.
};

/// An attribute for lack of which a group has no use for any waiting job. It may be misspelt.
struct MissingAttribute {
  std::string detail;
  std::string remedy;
};

/// A group's jobs, whatever they match.
struct JobTotals {
  JobCounts counts;  // Curbed schedds included.
  Count unmatched_idle = 0;
};

/// These count slot ads, dynamic ones included, as GlideinWMS's limits do.
struct SlotTotals {
  Count total = 0;
  Count idle = 0;

  bool operator==(const SlotTotals&) const = default;
};

struct SlotCounts : SlotTotals {
  Count running = 0;
  Count failed = 0;
  Count pilots = 0;  // The Factory's jobs, however many nodes each has. Not those that only report a failure.
  double total_cores = 0;
  double idle_cores = 0;
  double running_cores = 0;
};

/// Every core of some pilots, by what it is doing.
struct CoreUse {
  double busy = 0;      // Claimed by a job, in a retiring pilot too.
  double idle = 0;      // Free in a pilot that still takes jobs, whether or not any fits.
  double retiring = 0;  // Free in a pilot that takes no more.

  CoreUse& operator+=(const CoreUse& other) {
    return *this = {busy + other.busy, idle + other.idle, retiring + other.retiring};
  }
};

/// One group's slots at one entry.
struct EntrySlots : SlotCounts {
  std::map<std::string, SlotCounts> by_credential;
  Count unnumbered_startds = 0;  // They name no job of the Factory's, so `pilots` takes each for one.
  Count in_use = 0;              // Slots whose loss would harm a job.
  CoreUse cores;
  Count failure_reports = 0;  // Ads with GLIDEIN_Failed, which `total` includes. One pilot may leave several.
  std::string failed_script;  // The one that most of them name.
};

struct PoolTotals {
  SlotTotals group, frontend, global;
};

/// A limit that stopped a request, or a curb that halved it.
struct TriggeredLimit {
  enum class Scope : std::uint8_t { entry, group, frontend, global };
  enum class Counts : std::uint8_t { total, idle };
  enum class Effect : std::uint8_t { stop, curb };

  Scope scope;
  Counts counts;
  Effect effect = Effect::stop;
  Unit unit = Unit::slots;
  Count count = 0;
  Count threshold = 0;

  /// As GlideinWMS reports it, such as CurbIdleGlideinsPerEntry.
  [[nodiscard]] std::string_view name() const;

  /// As the configuration has it.
  [[nodiscard]] std::string_view key() const;
};

/// One step from the jobs to a request. Only `explain` formats it, since few steps are ever read.
struct SizingStep {
  using Figure = std::variant<Count, double, std::string_view>;  // A text must last as long as the plan.

  std::string_view subject;
  Figure result;
  std::string_view why;  // With a {} for each figure.
  std::array<Figure, 3> figures{};
};

/// Why a request asks for no pilot to be queued.
enum class NoPilot : std::uint8_t {
  down,
  blind,
  drained,
  no_idle_jobs,
  starved,       // Idle slots stop the request, and the waiting jobs cannot use them.
  limit,         // The first of `limits_triggered`.
  shared_limit,  // Other entries or groups have the room under a running_glideins_total.
  idle_slots_suffice,
  supply_suffices,  // Free slots, or the pilots of other entries.
  not_wanted,       // The policy's steps say why.
};

struct RequestSize {
  Count idle = 0;  // Before it is shared among credentials, and capped by each one's maximum.
  Count max = 0;
  std::vector<TriggeredLimit> limits_triggered{};
  std::vector<SizingStep> steps{};
  Count growth = 0;  // The part of `max` for pilots not yet in the pool, if the policy shares limits.
  NoPilot why_no_pilot = NoPilot::not_wanted;  // Meaningless if a pilot is asked for.

  [[nodiscard]] Count idle_within_max() const { return std::min(idle, max); }
};

/// For how many cycles in a row an entry has had…
struct IdleStreaks {
  Count no_idle_jobs = 0;
  Count no_slot_in_use = 0;
  Count no_slots = 0;

  bool operator==(const IdleStreaks&) const = default;
};

/// A removal that the planner would like. Only the gate can turn it into a request.
struct Proposal {
  enum class Cause : std::uint8_t { automatic, configured, drain };

  Removal level = Removal::no;
  Count margin = 0;
  Cause cause = Cause::automatic;
  std::string_view why{};  // A literal, with a {} for each figure.
  std::array<Count, 3> figures{};
};

/// What one cycle leaves to the next about one entry.
struct EntryMemory {
  IdleStreaks history;
  std::optional<Count> last_max;
  SlotTotals last_slots{};  // As the last collector that was not young had them.
  Count matching_shapes = 0;
  std::map<ShapeId, bool> shapes_in_error;  // True for one that matched before it ended in error.
  LearnedOfEntry learned{};

  bool operator==(const EntryMemory&) const = default;
};

struct GroupMemory {
  std::map<EntryId, EntryMemory> entries;
  std::shared_ptr<const std::vector<ShapeId>> shapes;  // Sorted. Not stored, so unknown after a restart.
  PoolTotals last_slots{};                             // As the last collector that was not young had them.
  LearnedOfGroup learned{};
  AttributeNames attributes_seen{};  // Those that its expressions read, and that some job has had.
};

/// What a group that is not blind sees at one entry.
struct EntryCounts {
  Matches jobs;
  EntrySlots slots;
  std::string skipped_ad;    // A slot or a Factory's report that could not be read, and may be from here.
  bool match_broke = false;  // Jobs that used to match now end in error.
};

struct EntryPlan {
  EntryPtr entry;
  std::optional<EntryCounts> counts{};
  std::optional<PilotCounts> pilots{};
  bool down = false;
  RequestSize size{};
  Proposal removal{};

  /// Idle jobs that match and fit no idle slot here, while idle slots are why no pilot is asked for.
  Count starved_jobs = 0;
  std::vector<std::string> lacks{};            // Attributes that the match reads.
  std::shared_ptr<const Downtime> downtime{};  // The operator's, if one holds here.
  std::optional<TierTerms> tier{};             // Also while the group is blind.

  // What rules a job out here, besides the group's `match`.
  bool takes_share = true;                   // False when it is down, and down entries are ignored.
  std::optional<Count> most_cpus{};          // Of a job that matches. Nothing if no job does.
  std::optional<Resources> largest_pilot{};  // If the policy asks only for jobs that fit a pilot.

  /// The order in which it is used: 0 if it is in no tier, 1 in the first, and so on.
  [[nodiscard]] std::size_t rank() const { return tier ? tier->tier + 1 : 0; }

  /// Who has put the entry into its downtime.
  [[nodiscard]] std::string_view down_by() const {
    if (!downtime) return "its Factory";
    return downtime->configured ? "the configuration" : "`glidepath down`";
  }
};

struct GroupPlan {
  Visibility visibility = Visibility::blind;
  std::vector<EntryPlan> entries;
  JobTotals jobs;             // Meaningless while blind.
  PoolTotals slots;           // Likewise.
  Count failure_reports = 0;  // Among the group's slots, since GlideinWMS's limits count them.
  std::vector<WaitingJobs> waiting;
  std::shared_ptr<const JobOutlook> outlook;  // Null while blind. It is not recorded.
  std::optional<MissingAttribute> missing_attribute;
  GroupMemory memory;
  Warnings warnings;

  // For demand/reconcile.hpp, which looks at all groups together.
  std::vector<std::pair<std::uint64_t, Count>> idle_jobs_taken;  // By an id that holds for this cycle.
  std::optional<Count> shared_room;  // The pilots that the limits over all groups leave room for.
};
using GroupPlanPtr = std::shared_ptr<const GroupPlan>;

}  // namespace glidepath
