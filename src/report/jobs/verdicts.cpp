#include "report/jobs/verdicts.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>

#include "report/jobs/group_supply.hpp"
#include "report/jobs/unjudged.hpp"
#include "report/jobs/unmatched.hpp"

namespace glidepath::report {
namespace {

/// What all groups together do for one lot.
struct Provision {
  Count in_free_slots = 0;
  Count with_pilots = 0;
  Count after_running_jobs = 0;
  Count long_with_pilots = 0;  // Those that have waited ten minutes, in a group that evaluates Requirements.
  const GroupDecision* provider = nullptr;  // The first that does any of that.

  Shortfall shortfall{};                 // The mildest, for any jobs that are left.
  const GroupDecision* taker = nullptr;  // Whose that is. Null if no group takes the lot.

  Rank held_by_tier = 0;  // The last that would take some of the jobs, but for its terms.

  [[nodiscard]] Count jobs() const { return in_free_slots + with_pilots + after_running_jobs; }

  void note_provider(const GroupDecision& group) {
    if (provider == nullptr && jobs() > 0) provider = &group;
  }

  void fall_short(const Shortfall& other, const GroupDecision& group) {
    const auto gravity = [](const Shortfall& each) { return std::pair(each.verdict, each.cause); };
    if (taker != nullptr && gravity(shortfall) <= gravity(other)) return;
    shortfall = other;
    taker = &group;
  }
};

class JobJudge {
 public:
  JobJudge(const cycle::CycleInput& input, const Decisions& decisions)
      : input_(input), decisions_(decisions) {
    std::size_t lots = 0;
    for (const auto& queue : input.snapshot.queues | std::views::values) {
      if (!queue) continue;
      auto& first_lots = first_lots_[queue.get()];
      if (!first_lots.empty()) continue;
      first_lots.reserve(queue->shapes.size());
      for (const auto& shape : queue->shapes)
        first_lots.push_back(std::exchange(lots, lots + shape.ads.size() + 1));
    }
    provisions_.resize(lots);
  }

  /// As the planner does, it goes tier by tier and group by group, each time with the jobs that are left.
  /// Entries where pilots stay queued come last.
  void provide(const health::Problems& problems) {
    std::vector<GroupSupply> supplies;
    for (const auto& group : decisions_.groups) {
      if (group.plan->outlook) {
        count_slots(supplies.emplace_back(input_, group, problems, verdicts_.texts));
      } else {
        blind_.push_back(&group);
      }
    }
    for (const auto full : {GroupSupply::Full::left_out, GroupSupply::Full::included}) {
      for (Rank rank = 0; rank <= input_.setup.config->tiers.size(); ++rank) {
        for (auto& supply : supplies) count_pilots(supply, rank, full);
      }
    }
    for (auto& supply : supplies) note_shortfalls(supply);
  }

  Verdicts finish(const std::optional<std::string>& only_owner) && {
    for (const auto& [schedd, queue] : input_.snapshot.queues) {
      if (queue) judge_queue(schedd, *queue, only_owner);
    }
    explain_unmatched();
    return std::move(verdicts_);
  }

 private:
  Provision& provision_of(const WaitingLot& lot) {
    return provisions_[first_lots_.at(lot.queue)[lot.shape] + lot.lot];
  }

  void count_slots(const GroupSupply& supply) {
    const auto& group = supply.decision();
    const bool goes_by_size = !group.group->sizing.evaluates_requirements();
    for (const auto& lot : supply.lots()) {
      auto& provision = provision_of(lot);
      provision.held_by_tier = std::max(provision.held_by_tier, supply.last_tier_that_holds(lot));
      // Such jobs may never start in those slots, and then nothing else is on its way for them.
      if (goes_by_size && lot.in_free_slots == lot.idle && lot.queue->shapes[lot.shape].counts.idle_10m > 0 &&
          !supply.asks_for(lot)) {
        provision.fall_short(
            {JobVerdict::unknown,
             "free slots have room for them and yet they have waited ten minutes; Requirements "
             "are not evaluated here, so see `condor_q -better-analyze`"},
            group);
        continue;
      }
      provision.in_free_slots += lot.in_free_slots;
      provision.after_running_jobs += supply.jobs_left_to_follow(lot);
      provision.note_provider(group);
    }
  }

  /// Pilots that stay queued do not provide for jobs that a later tier would run, if its terms let it.
  void count_pilots(GroupSupply& supply, Rank rank, GroupSupply::Full full) {
    if (!supply.offers(rank, full)) return;
    const auto after = rank > 0 ? input_.setup.config->tiers[rank - 1].after : Seconds{0};
    const auto wanted = std::ranges::to<std::vector>(
        supply.lots() | std::views::transform([&](const WaitingLot& lot) {
          const auto& provision = provision_of(lot);
          if (full == GroupSupply::Full::included && provision.held_by_tier > rank) return Count{0};
          return std::max<Count>(jobs_that_waited(lot, after) - provision.jobs(), 0);
        }));
    const auto& group = supply.decision();
    const auto with_pilots = supply.jobs_with_pilots(rank, full, wanted);
    for (const auto& [lot, jobs] : std::views::zip(supply.lots(), with_pilots)) {
      if (jobs == 0) continue;
      auto& provision = provision_of(lot);
      provision.with_pilots += jobs;
      provision.note_provider(group);
      if (group.group->sizing.evaluates_requirements())
        provision.long_with_pilots =
            std::min(provision.long_with_pilots + jobs, jobs_that_waited(lot, long_wait));
    }
  }

  void note_shortfalls(GroupSupply& supply) {
    for (const auto& lot : supply.lots()) {
      auto& provision = provision_of(lot);
      if (provision.jobs() < lot.idle)
        provision.fall_short(supply.shortfall_of(lot, provision.jobs()), supply.decision());
    }
  }

  void judge_queue(const std::string& schedd, const Queue& queue,
                   const std::optional<std::string>& only_owner) {
    const auto blind =
        std::ranges::find_if(blind_, [&](auto* each) { return each->group->schedds.include(schedd); });
    const Shortfall unseen{JobVerdict::unknown, input_.snapshot.pool ? "the group could not be planned"
                                                                     : "the pool collector is failing"};
    for (const auto& [shape, first_lot] : std::views::zip(queue.shapes, first_lots_.at(&queue))) {
      if (only_owner && queue.owner_of(shape) != only_owner) continue;
      for_each_lot(shape, [&](std::uint32_t lot, Count idle) {
        auto provision = provisions_[first_lot + lot];
        if (blind != blind_.end()) provision.fall_short(unseen, **blind);
        judge_lot({&schedd, &queue, &shape, lot, {}, idle, {}, {}}, provision);
      });
    }
  }

  void judge_lot(const JudgedJobs& lot, const Provision& provision) {
    auto left = lot.count;
    const auto give = [&](Count most, JobVerdict verdict, const GroupDecision* group, std::string_view why) {
      if (std::min(most, left) <= 0) return;
      auto& jobs = verdicts_.jobs.emplace_back(lot);
      left -= jobs.count = std::min(most, left);
      jobs.verdict = verdict;
      if (group != nullptr) jobs.group = group->group->name;
      jobs.why = why;
      if (why.empty()) unmatched_.emplace_back(verdicts_.jobs.size() - 1, group);
    };
    const auto& [in_free_slots, with_pilots, after_running_jobs, long_with_pilots, provider, shortfall, taker,
                 held_by_tier] = provision;
    give(in_free_slots, JobVerdict::slot_free, provider,
         "a free slot has room for them, and they wait for the negotiator");
    const auto why_unjudged = long_with_pilots > 0 ? unjudged_.why(*lot.shape, lot.lot) : "";
    const auto unjudged = why_unjudged.empty() ? 0 : long_with_pilots;
    give(unjudged, JobVerdict::unknown, provider, why_unjudged);
    give(with_pilots - unjudged, JobVerdict::pilots_asked, provider,
         "pilots are asked for at entries that may run them");
    give(after_running_jobs, JobVerdict::slot_free, provider,
         "like jobs are ending, and are expected to leave them their slots");
    give(left, shortfall.verdict, taker, shortfall.why);
  }

  /// The largest lots come first, in case there are too many.
  void explain_unmatched() {
    auto& all = verdicts_.jobs;
    std::ranges::stable_sort(unmatched_, std::greater{},
                             [&](const auto& each) { return all[each.first].count; });
    UnmatchedJobs unmatched(input_, decisions_, verdicts_.texts);
    for (const auto& [i, group] : unmatched_)
      all[i].why = group != nullptr ? unmatched.why_no_entry(all[i], *group) : unmatched.why_no_group(all[i]);
  }

  const cycle::CycleInput& input_;
  const Decisions& decisions_;
  boost::unordered_flat_map<const Queue*, std::vector<std::size_t>>
      first_lots_;  // Of each shape, in provisions_.
  std::vector<Provision> provisions_;
  std::vector<const GroupDecision*> blind_;
  std::vector<std::pair<std::size_t, const GroupDecision*>> unmatched_;  // Places in the verdicts.
  UnjudgedJobs unjudged_{input_.now.unix_time};
  Verdicts verdicts_;
};

}  // namespace

Verdicts judge_jobs(const cycle::CycleInput& input, const Decisions& decisions,
                    const health::Problems& problems, const std::optional<std::string>& only_owner) {
  JobJudge judge(input, decisions);
  judge.provide(problems);
  return std::move(judge).finish(only_owner);
}

}  // namespace glidepath::report
