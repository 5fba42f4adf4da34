#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "demand/cause_tally.hpp"
#include "demand/factory_limits.hpp"
#include "report/jobs/verdicts.hpp"

namespace glidepath::report {

/// Why some jobs are not provided for.
struct Shortfall {
  JobVerdict verdict = JobVerdict::nowhere;
  std::string_view why{};  // Empty if the group's `match` rules out every entry.
};

/// The new pilots that the tightest limit leaves room for, whoever has set it.
class PilotRoom {
 public:
  explicit PilotRoom(const Headroom& ours) : pilots(ours.pilots), limit_(ours) {}

  /// The text must outlive this object.
  PilotRoom(Count most, std::string_view why_no_more) : pilots(most), limit_(why_no_more) {}

  [[nodiscard]] std::string why_no_more() const;

  Count pilots;

 private:
  std::variant<Headroom, std::string_view> limit_;  // Few of our own are ever put into words.
};

/// Ages are known by shape, so each of its lots has its share of the long waits.
Count jobs_that_waited(const WaitingLot& lot, Seconds wait);

/// What one group's requests can do for its waiting jobs.
class GroupSupply {
 public:
  /// The group's plan must have an outlook.
  GroupSupply(const cycle::CycleInput& input, const GroupDecision& decision, const health::Problems& problems,
              Texts& texts);

  /// For each of the outlook's lots, the jobs that need a pilot and will get one. A limit on running pilots
  /// holds back the rest. One on queued pilots does not, since it only bounds a rate.
  std::vector<Count> jobs_with_pilots();

  [[nodiscard]] bool asks_for(const WaitingLot& lot) const;

  /// Those that could have a pilot, and get none only because running jobs are about to make room.
  [[nodiscard]] Count jobs_left_to_follow(const WaitingLot& lot) const;

  /// The order, problem or limit by which the entry provides for no job. Empty if there is none.
  [[nodiscard]] const std::string& obstacle_at(std::size_t entry) const { return entries_[entry].obstacle; }

  [[nodiscard]] const PilotRoom& room_over_all_entries() const { return over_all_; }

  /// Of the lot's jobs that are left. Call `jobs_with_pilots` first.
  Shortfall shortfall_of(const WaitingLot& lot);

 private:
  struct EntryState {
    std::string obstacle;  // Empty unless it is held or sick.
    PilotRoom room;
  };

  void survey(const EntryDecision& entry, const EntryOutlook& outlook,
              const demand::FactoryLimits& at_factory, const health::Problems& problems);
  [[nodiscard]] EntrySet open_to(const JobChances& chances) const;
  [[nodiscard]] std::pair<JobVerdict, std::string> explain(const JobChances& chances) const;
  [[nodiscard]] std::string cause_at(std::size_t entry, const JobChances& chances, bool some_are_asked) const;
  [[nodiscard]] Shortfall unless_entries_are_unseen(Shortfall shortfall) const;

  const GroupDecision& decision_;
  const JobOutlook& outlook_;
  Texts& texts_;
  std::vector<EntryState> entries_;
  demand::EntryNames names_;
  EntrySet held_, sick_, asked_;     // No entry is in two.
  std::string_view unseen_entries_;  // Why there may be more, if there may.
  PilotRoom over_all_;
  bool is_bound_over_all_ = false;
  std::vector<std::optional<Shortfall>> shortfalls_;  // For each of the outlook's chances.
};

}  // namespace glidepath::report
