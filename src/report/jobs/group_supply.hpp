#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "demand/cause_tally.hpp"
#include "report/jobs/entry_state.hpp"
#include "report/jobs/verdicts.hpp"

namespace glidepath::report {

/// Why some jobs are not provided for.
struct Shortfall {
  /// Of several groups' reasons for one verdict, the one that comes first here tells most.
  enum class Cause : std::uint8_t { tier, other, policy, match };

  JobVerdict verdict = JobVerdict::nowhere;
  std::string_view why{};  // Empty if the group's `match` rules out every entry.
  Cause cause = why.empty() ? Cause::match : Cause::other;
};

/// The order in which entries are used: 0 for those in no tier, and then the tiers from 1.
using Rank = std::size_t;

/// Ages are known by shape, so each of its lots has its share of the long waits.
Count jobs_that_waited(const WaitingLot& lot, Seconds wait);

/// What one group's requests can do for its waiting jobs.
class GroupSupply {
 public:
  /// Whether to count on the entries where pilots stay queued.
  enum class Full : std::uint8_t { left_out, included };

  /// The group's plan must have an outlook.
  GroupSupply(const cycle::CycleInput& input, const GroupDecision& decision, const health::Problems& problems,
              Texts& texts);

  [[nodiscard]] const GroupDecision& decision() const { return decision_; }
  [[nodiscard]] const std::vector<WaitingLot>& lots() const { return outlook_.lots; }

  /// The order, problem or limit by which the entry provides for no job. Empty if there is none.
  [[nodiscard]] const std::string& obstacle_at(std::size_t entry) const { return entries_[entry].obstacle; }

  [[nodiscard]] bool asks_for(const WaitingLot& lot) const;

  /// Those that could have a pilot, and get none only because running jobs are about to make room.
  [[nodiscard]] Count jobs_left_to_follow(const WaitingLot& lot) const;

  /// The last tier that could run jobs of the lot, but for its `after`, its `max_cores` or its budget. 0 if
  /// there is none.
  [[nodiscard]] Rank last_tier_that_holds(const WaitingLot& lot) const;

  /// Whether `jobs_with_pilots` has anything to give.
  [[nodiscard]] bool offers(Rank rank, Full full) const;

  /// Of each lot's `wanted` jobs, those that will get a pilot at the entries of one rank, whose room they use
  /// up. A limit on running pilots holds back the rest. One on queued pilots only bounds a rate.
  std::vector<Count> jobs_with_pilots(Rank rank, Full full, std::span<const Count> wanted);

  /// Of the lot's jobs that are left when so many are provided for. Call it after `jobs_with_pilots`.
  Shortfall shortfall_of(const WaitingLot& lot, Count provided);

 private:
  using Ranks = std::uint32_t;  // One bit for each.

  void survey(const cycle::CycleInput& input, const health::Problems& problems, std::size_t entry);
  [[nodiscard]] EntrySet open_to(const JobChances& chances) const;
  [[nodiscard]] Ranks out_of_reach(const WaitingLot& lot, Count provided) const;
  Count place(const WaitingLot& lot, Count jobs, EntrySet& entries, double& pilots);
  void share_room_over_all(std::vector<Count>& served, double pilots);
  [[nodiscard]] Shortfall explain(const JobChances& chances, Ranks too_young_for);
  [[nodiscard]] std::string cause_at(std::size_t entry, const JobChances& chances, bool is_counted_on) const;
  [[nodiscard]] Shortfall unless_entries_are_unseen(Shortfall shortfall) const;

  const config::Config& config_;
  const GroupDecision& decision_;
  const JobOutlook& outlook_;
  Texts& texts_;
  std::vector<EntryState> entries_;
  demand::EntryNames names_;
  std::map<Rank, EntrySet> by_rank_;
  EntrySet held_, sick_, asked_;  // No entry is in two.
  EntrySet limited_by_tier_, full_, later_, followed_;
  std::string_view unseen_entries_;  // Why there may be more, if there may.
  std::vector<double> room_;         // For pilots, as it is left at each entry.
  double room_over_all_;
  std::string_view limit_over_all_;                                                   // If it binds.
  boost::unordered_flat_map<std::pair<std::uint32_t, Ranks>, Shortfall> shortfalls_;  // By chances.
};

}  // namespace glidepath::report
