#pragma once

#include <set>

#include "base/json.hpp"
#include "cycle/cycle.hpp"
#include "report/health/symptoms.hpp"
#include "report/pool_use.hpp"

namespace glidepath::health {

/// Follows each symptom from cycle to cycle, and calls it a problem once it has lasted `health.patience`.
/// A cycle in which a symptom is unknown neither starts nor ends a problem.
class ProblemTracker {
 public:
  static constexpr Count format = 1;

  /// `decisions` must say which requests were not sent.
  void update(const cycle::CycleInput& input, const Decisions& decisions,
              const std::optional<report::PoolUse>& pool);

  [[nodiscard]] Problems problems() const;

  [[nodiscard]] Json to_json() const;

  /// Throws at what `to_json` would not have written.
  static ProblemTracker from_json(const Json& json);

 private:
  /// Seconds that pass only while the service runs, and never jump. Nothing begins or ends by the wall clock.
  using RunTime = UnixTime;

  struct Clocks {
    RunTime run = 0;
    UnixTime wall = 0;
  };

  /// A stretch of time in which one symptom was seen again and again. The names are keys of problems.json.
  struct Episode {
    UnixTime since = 0;  // Only to be shown.
    RunTime began = 0;
    RunTime last_seen = 0;
    bool is_problem = false;
    std::string detail{};
    std::string remedy{};
    report::Omittable<Count> seconds_asked{};  // For `not_submitted`: how long it was seen, without the gaps.
  };

  struct TrackedEntry {
    std::string site;
    std::optional<PilotCounts> last_count;
    RunTime counted_at = 0;
    std::optional<Count> pilots_in_pool;
    std::map<ProblemKind, Episode> episodes;

    void note_count(const std::optional<PilotCounts>& count, RunTime now);
    bool note_pilots_in_pool(const EntryPlan& plan);  // Returns whether there are more than before.
    void advance(Symptoms symptoms, const config::Config& config, Clocks clocks);
    void keep_unseen(Symptoms& symptoms, Seconds longest, RunTime now) const;
    [[nodiscard]] bool has_lasted(ProblemKind kind, Seconds time, RunTime now) const;
    [[nodiscard]] PilotCounts pilots_left(RunTime now) const;
  };

  /// Each by its collector and its `<instance>@<factory>`.
  using Factories = std::set<std::pair<std::string, std::string>>;

  static Factories factories_that_know_us(const Snapshot& snapshot);
  void advance_clocks(Now now);
  void update_selected(const cycle::CycleInput& input, const GroupDecision& group,
                       const std::optional<report::PoolUse>& pool, const Factories& knowing_us);
  [[nodiscard]] Symptoms symptoms_without_request(const GroupEntry& where, const EntryDecision& decision,
                                                  const ClientStatus& client,
                                                  std::optional<Count> slots) const;
  void note_unselected_counts(const cycle::CycleInput& input, const std::set<GroupEntry>& selected);

  std::map<GroupEntry, TrackedEntry> tracked_;
  Clocks now_;
  std::optional<Instant> run_time_zero_;
};

}  // namespace glidepath::health
