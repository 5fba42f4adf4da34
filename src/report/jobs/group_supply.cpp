#include "report/jobs/group_supply.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "report/build_report.hpp"

namespace glidepath::report {
namespace {

constexpr double rounding_error = 1e-6;

std::string why_entries_are_unseen(const config::Group& group, const Snapshot& snapshot) {
  const auto collector = snapshot.unseen_factory_of(group);
  if (!collector) return {};
  return fmt::format("Factory {} {}, and its entries may take them", *collector,
                     snapshot.factories.contains(*collector) ? "shows no entry" : "is failing");
}

}  // namespace

Count jobs_that_waited(const WaitingLot& lot, Seconds wait) {
  const auto& shape = lot.queue->shapes[lot.shape];
  const auto share = static_cast<double>(lot.idle) / static_cast<double>(shape.counts.idle);
  return std::llround(share * static_cast<double>(lot.queue->idle_for(shape, wait)));
}

GroupSupply::GroupSupply(const cycle::CycleInput& input, const GroupDecision& decision,
                         const health::Problems& problems, Texts& texts)
    : config_(*input.setup.config),
      decision_(decision),
      outlook_(*decision.plan->outlook),
      texts_(texts),
      unseen_entries_(texts.keep(why_entries_are_unseen(*decision.group, input.snapshot))),
      room_over_all_(static_cast<double>(room_over_all_entries(*decision.plan).pilots())) {
  for (std::size_t entry = 0; entry < decision.entries.size(); ++entry) survey(input, problems, entry);
}

void GroupSupply::survey(const cycle::CycleInput& input, const health::Problems& problems,
                         std::size_t entry) {
  const auto& decided = decision_.entries[entry];
  const auto& outlook = outlook_.entries[entry];
  const auto& state = entries_.emplace_back(entry_state(input, decision_, entry, problems));
  names_.add(*decided.plan->entry);
  by_rank_.try_emplace(decided.plan->rank(), decision_.entries.size()).first->second.set(entry);
  room_.push_back(static_cast<double>(state.room.pilots()));
  sick_.push_back(state.is_sick);
  held_.push_back(!state.is_sick && !state.obstacle.empty());
  asked_.push_back(state.obstacle.empty() && decided.idle > 0);
  limited_by_tier_.push_back(state.is_limited_by_tier);
  // The pilots that a tier's limit leaves are few and paid for, so they count wherever they queue.
  full_.push_back(outlook.is_full && !state.is_limited_by_tier && !config_.tiers.empty());
  later_.push_back(outlook.is_later);
  followed_.push_back(state.is_followed);
}

EntrySet GroupSupply::open_to(const JobChances& chances) const {
  auto open = chances.entries - held_ - sick_;
  return chances.passed_over.empty() ? open : open -= chances.passed_over;
}

bool GroupSupply::asks_for(const WaitingLot& lot) const {
  const auto& chances = outlook_.chances[lot.chances];
  return !lot.curbed && (chances.passed_over.empty() ? chances.entries.intersects(asked_)
                                                     : open_to(chances).intersects(asked_));
}

Count GroupSupply::jobs_left_to_follow(const WaitingLot& lot) const {
  if (lot.after_running_jobs == 0) return 0;
  const auto open = open_to(outlook_.chances[lot.chances]) - later_;
  return open.any() && !open.intersects(asked_) ? lot.after_running_jobs : 0;
}

/// The tiers whose `after` none of the jobs that are left has waited. The oldest are provided for first.
GroupSupply::Ranks GroupSupply::out_of_reach(const WaitingLot& lot, Count provided) const {
  Ranks ranks = 0;
  for (const auto rank : by_rank_ | std::views::keys) {
    if (rank > 0 && jobs_that_waited(lot, config_.tiers[rank - 1].after) <= provided) ranks |= 1U << rank;
  }
  return ranks;
}

Rank GroupSupply::last_tier_that_holds(const WaitingLot& lot) const {
  const auto& chances = outlook_.chances[lot.chances];
  for (const auto& [rank, entries] : by_rank_ | std::views::reverse) {
    if (rank == 0 || !chances.entries.intersects(entries)) continue;
    const bool some_are_young = jobs_that_waited(lot, config_.tiers[rank - 1].after) < lot.idle;
    if ((chances.entries & entries).intersects(limited_by_tier_) ||
        (some_are_young && open_to(chances).intersects(entries)))
      return rank;
  }
  return 0;
}

bool GroupSupply::offers(Rank rank, Full full) const {
  const auto entries = by_rank_.find(rank);
  return entries != by_rank_.end() && entries->second.intersects(asked_) &&
         (full == Full::left_out || entries->second.intersects(full_));
}

std::vector<Count> GroupSupply::jobs_with_pilots(Rank rank, Full full, std::span<const Count> wanted) {
  const auto offered = full == Full::included ? by_rank_.at(rank) : by_rank_.at(rank) - full_;
  std::vector<EntrySet> with_room(outlook_.chances.size());  // Filled in at first use.
  std::vector<Count> served;
  served.reserve(wanted.size());
  double pilots = 0;
  for (const auto& [lot, jobs] : std::views::zip(outlook_.lots, wanted)) {
    auto& entries = with_room[lot.chances];
    if (jobs > 0 && entries.empty()) {
      entries = open_to(outlook_.chances[lot.chances]) & offered;
      if (!entries.intersects(asked_)) entries.reset();
    }
    served.push_back(lot.curbed ? 0 : place(lot, jobs, entries, pilots));
  }
  share_room_over_all(served, pilots);
  return served;
}

/// Returns the jobs that find room. It adds their `pilots`, and drops the `entries` that they fill.
Count GroupSupply::place(const WaitingLot& lot, Count jobs, EntrySet& entries, double& pilots) {
  auto left = static_cast<double>(jobs);
  for (auto i = entries.find_first(); i != EntrySet::npos && left > 0; i = entries.find_next(i)) {
    const auto& entry = outlook_.entries[i];
    const auto per_pilot =
        static_cast<double>(std::max<Count>(entry.slots * entry.slot.holds({lot.request}), 1));
    const auto placed = std::min(left, std::floor(room_[i] * per_pilot + rounding_error));
    left -= placed;
    room_[i] -= placed / per_pilot;
    pilots += placed / per_pilot;
    entries[i] = room_[i] > rounding_error;
  }
  return jobs - static_cast<Count>(left);
}

/// Each lot gets the same share of a limit over all entries, and what it cannot use passes to the next.
void GroupSupply::share_room_over_all(std::vector<Count>& served, double pilots) {
  const auto most = std::exchange(room_over_all_, std::max(room_over_all_ - pilots, 0.0));
  if (pilots <= most + rounding_error) return;
  limit_over_all_ = texts_.keep(room_over_all_entries(*decision_.plan).why_no_more());
  for (double carried = rounding_error; auto& jobs : served) {
    carried += static_cast<double>(jobs) * most / pilots;
    jobs = static_cast<Count>(carried);
    carried -= static_cast<double>(jobs);
  }
}

Shortfall GroupSupply::shortfall_of(const WaitingLot& lot, Count provided) {
  const auto& chances = outlook_.chances[lot.chances];
  if (chances.entries.none()) return unless_entries_are_unseen({JobVerdict::nowhere, chances.refusal});
  if (lot.curbed)
    return {JobVerdict::held_back,
            "their schedd is near its limit of running jobs or of transfers, which curbs it"};
  if (chances.entries.intersects(followed_))
    return {JobVerdict::unknown,
            "this instance does not lead, and only the leader knows what it asks for them"};
  const auto too_young_for = out_of_reach(lot, provided);
  const auto [known, is_new] = shortfalls_.try_emplace({lot.chances, too_young_for});
  if (is_new) known->second = unless_entries_are_unseen(explain(chances, too_young_for));
  return known->second;
}

/// A limit holds jobs back whatever other entries there are. The two worse verdicts speak of all entries.
Shortfall GroupSupply::unless_entries_are_unseen(Shortfall shortfall) const {
  if (unseen_entries_.empty() || shortfall.verdict == JobVerdict::held_back) return shortfall;
  return {JobVerdict::unknown, unseen_entries_};
}

Shortfall GroupSupply::explain(const JobChances& chances, Ranks too_young_for) {
  auto open = open_to(chances);
  auto untold = chances.entries;
  EntrySet counted_on(open.size());
  // The tiers have a tally of their own, so that many other causes do not crowd them out.
  demand::CauseTally tiers(names_);
  for (const auto& [rank, entries] : by_rank_) {
    const auto here = open & entries;
    if ((too_young_for & (1U << rank)) != 0) {
      tiers.add(only_after(config_.tiers[rank - 1]), here);
      open -= here;
      untold -= here;
    } else if (here.intersects(asked_)) {
      counted_on |= here;
    }
  }
  if (open.any() && !limit_over_all_.empty()) return {JobVerdict::held_back, limit_over_all_};
  for_each_in(untold & limited_by_tier_,
              [&](std::size_t i) { tiers.add(entries_[i].room.why_no_more(), i); });
  untold -= limited_by_tier_;

  const bool all_are_sick = chances.entries.is_subset_of(sick_);
  const bool is_by_choice = open.any() && counted_on.none();
  // A sick entry is named beside others only if the policy counts on it, or if a tier is the way around it.
  auto of_tiers = tiers.text("{} (at {})");
  if (!all_are_sick && !is_by_choice && of_tiers.empty()) untold -= sick_;
  demand::CauseTally others(names_);
  for_each_in(untold, [&](std::size_t i) { others.add(cause_at(i, chances, counted_on[i]), i); });

  using Cause = Shortfall::Cause;
  if (!of_tiers.empty()) {
    if (untold.any()) of_tiers += "; " + others.text();
    return {JobVerdict::held_back, texts_.keep(std::move(of_tiers)), Cause::tier};
  }
  return {all_are_sick ? JobVerdict::sites_sick : JobVerdict::held_back, texts_.keep(others.text()),
          is_by_choice ? Cause::policy : Cause::other};
}

std::string GroupSupply::cause_at(std::size_t entry, const JobChances& chances, bool is_counted_on) const {
  if (!chances.passed_over.empty() && chances.passed_over[entry] && !sick_[entry])
    return "the negotiator passes over free slots that accept them, perhaps for a quota or a concurrency "
           "limit,";
  if (!entries_[entry].obstacle.empty()) return entries_[entry].obstacle;
  if (full_[entry] && room_[entry] >= 1) return "pilots stay queued";
  if (is_counted_on) return entries_[entry].room.why_no_more();
  const auto* tier = tier_of(config_, *decision_.entries[entry].plan);
  return later_[entry] && tier != nullptr ? only_for_the_rest(*tier) : "the policy asks for no pilot";
}

}  // namespace glidepath::report
