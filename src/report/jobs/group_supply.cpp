#include "report/jobs/group_supply.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "report/build_report.hpp"

namespace glidepath::report {
namespace {

constexpr double rounding_error = 1e-6;
constexpr std::string_view room_is_shared =
    "other requests take the rest of the room under running_glideins_total";

std::string limit_reached(std::string_view key, Count limit) {
  return fmt::format("{}, with a max of {}, allows no more pilots", key, limit);
}

/// Of an operator's or the Factory's choosing, or for want of a credential. Empty if there is none.
std::string order_against(const EntryDecision& entry) {
  const auto& plan = *entry.plan;
  if (plan.down) return fmt::format("a downtime ({})", why_down(plan));
  if (plan.removal.cause == Proposal::Cause::drain) return "a drain";
  return entry.not_sent ? fmt::format("no request is sent ({})", *entry.not_sent) : "";
}

/// Empty if the policy has room, and chose to ask for no pilot.
std::string limit_against(const EntryPlan& plan, const PilotRoom& room) {
  const auto& limits = plan.size.limits_triggered;
  const auto stop = std::ranges::find(limits, TriggeredLimit::Effect::stop, &TriggeredLimit::effect);
  if (stop != limits.end()) return limit_reached(stop->key(), stop->threshold);
  if (room.pilots == 0) return room.why_no_more();
  switch (plan.size.why_no_pilot) {
    case NoPilot::shared_limit: return std::string(room_is_shared);
    case NoPilot::starved:
    case NoPilot::idle_slots_suffice: return "idle slots that do not take them stop the request";
    default: return {};
  }
}

/// A group that was cut back has less than the limits' whole room.
PilotRoom room_after_cuts(const GroupPlan& plan) {
  Count growth = 0;
  bool was_cut = false;
  for (const auto& entry : plan.entries) {
    growth += entry.size.growth;
    was_cut |= entry.size.why_no_pilot == NoPilot::shared_limit;
  }
  const auto& whole = plan.outlook->headroom;
  return was_cut && growth < whole.pilots ? PilotRoom(growth, room_is_shared) : PilotRoom(whole);
}

/// The other problems are our own doing, and hold jobs back.
bool is_the_sites(const health::Problem& problem) {
  using enum health::ProblemKind;
  return problem.name != starved && problem.name != stranded && problem.name != not_sent;
}

/// Empty if the entry is not sick. A Factory that submits nothing because it is at its limit is not.
std::string sickness_of(const GroupEntry& where, const EntryOutlook& outlook,
                        const demand::FactoryLimits& at_factory, const health::Problems& problems) {
  const auto counts = [&](const health::Problem& problem) {
    return is_the_sites(problem) &&
           (problem.name != health::ProblemKind::not_submitted || !at_factory.are_reached());
  };
  if (const auto found = problems.find(where); found != problems.end()) {
    const auto problem = std::ranges::find_if(found->second.problems, counts);
    if (problem != found->second.problems.end()) return fmt::format("the problem `{}`", problem->name);
  }
  return std::string(outlook.trouble);
}

std::string why_entries_are_unseen(const config::Group& group, const Snapshot& snapshot) {
  const auto collector = snapshot.unseen_factory_of(group);
  if (!collector) return {};
  return fmt::format("Factory {} {}, and its entries may take them", *collector,
                     snapshot.factories.contains(*collector) ? "shows no entry" : "is failing");
}

}  // namespace

std::string PilotRoom::why_no_more() const {
  if (const auto* ours = std::get_if<Headroom>(&limit_)) return limit_reached(ours->key, ours->limit);
  return std::string(std::get<std::string_view>(limit_));
}

Count jobs_that_waited(const WaitingLot& lot, Seconds wait) {
  const auto& shape = lot.queue->shapes[lot.shape];
  const auto share = static_cast<double>(lot.idle) / static_cast<double>(shape.counts.idle);
  return std::llround(share * static_cast<double>(lot.queue->idle_for(shape, wait)));
}

GroupSupply::GroupSupply(const cycle::CycleInput& input, const GroupDecision& decision,
                         const health::Problems& problems, Texts& texts)
    : decision_(decision),
      outlook_(*decision.plan->outlook),
      texts_(texts),
      unseen_entries_(texts.keep(why_entries_are_unseen(*decision.group, input.snapshot))),
      over_all_(room_after_cuts(*decision.plan)),
      shortfalls_(outlook_.chances.size()) {
  for (const auto& [entry, outlook] : std::views::zip(decision.entries, outlook_.entries))
    survey(entry, outlook,
           demand::factory_limits(*input.setup.config, *decision.group, input.snapshot, *entry.plan),
           problems);
}

void GroupSupply::survey(const EntryDecision& entry, const EntryOutlook& outlook,
                         const demand::FactoryLimits& at_factory, const health::Problems& problems) {
  names_.add(*entry.plan->entry);
  auto& state = entries_.emplace_back(order_against(entry), PilotRoom(outlook.headroom));
  if (const auto room = at_factory.room_beside(outlook.pilots); room && *room < state.room.pilots)
    state.room = {*room, "the Factory's limit allows no more pilots"};
  auto sickness = sickness_of({decision_.group->name, entry.id()}, outlook, at_factory, problems);
  const bool is_sick = state.obstacle.empty() && !sickness.empty();
  if (is_sick) state.obstacle = std::move(sickness);
  if (state.obstacle.empty() && entry.idle == 0) state.obstacle = limit_against(*entry.plan, state.room);
  sick_.push_back(is_sick);
  held_.push_back(!is_sick && !state.obstacle.empty());
  asked_.push_back(state.obstacle.empty() && entry.idle > 0);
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
  const bool is_by_choice =
      lot.after_running_jobs > 0 && !asks_for(lot) && open_to(outlook_.chances[lot.chances]).any();
  return is_by_choice ? lot.after_running_jobs : 0;
}

std::vector<Count> GroupSupply::jobs_with_pilots() {
  auto room = std::ranges::to<std::vector<double>>(
      entries_ | std::views::transform([](const EntryState& each) { return each.room.pilots; }));
  std::vector<EntrySet> with_room(outlook_.chances.size());  // Filled in at first use.
  std::vector<Count> served;
  served.reserve(outlook_.lots.size());
  double pilots = 0;
  for (const auto& lot : outlook_.lots) {
    const auto wanted = asks_for(lot) ? lot.idle - lot.in_free_slots : 0;
    auto& entries = with_room[lot.chances];
    if (wanted > 0 && entries.empty()) entries = open_to(outlook_.chances[lot.chances]);
    auto left = static_cast<double>(wanted);
    for (auto i = entries.find_first(); i != EntrySet::npos && left > 0; i = entries.find_next(i)) {
      const auto& entry = outlook_.entries[i];
      const auto per_pilot =
          static_cast<double>(std::max<Count>(entry.slots * entry.slot.holds({lot.request}), 1));
      const auto jobs = std::min(left, std::floor(room[i] * per_pilot + rounding_error));
      left -= jobs;
      room[i] -= jobs / per_pilot;
      pilots += jobs / per_pilot;
      entries[i] = room[i] > rounding_error;
    }
    served.push_back(wanted - static_cast<Count>(left));
  }

  // Each lot gets the same share of a limit over all entries, and what it cannot use passes to the next.
  const auto most = static_cast<double>(over_all_.pilots);
  if (pilots <= most + rounding_error) return served;
  is_bound_over_all_ = true;
  for (double carried = rounding_error; auto& jobs : served) {
    carried += static_cast<double>(jobs) * most / pilots;
    jobs = static_cast<Count>(carried);
    carried -= static_cast<double>(jobs);
  }
  return served;
}

Shortfall GroupSupply::shortfall_of(const WaitingLot& lot) {
  const auto& chances = outlook_.chances[lot.chances];
  if (chances.entries.none()) return unless_entries_are_unseen({JobVerdict::nowhere, chances.refusal});
  if (lot.curbed)
    return {JobVerdict::held_back,
            "their schedd is near its limit of running jobs or of transfers, which curbs it"};
  auto& known = shortfalls_[lot.chances];
  if (!known) {
    auto [verdict, why] = explain(chances);
    known = unless_entries_are_unseen({verdict, texts_.keep(std::move(why))});
  }
  return *known;
}

/// A limit holds jobs back whatever other entries there are. The two worse verdicts speak of all entries.
Shortfall GroupSupply::unless_entries_are_unseen(Shortfall shortfall) const {
  if (unseen_entries_.empty() || shortfall.verdict == JobVerdict::held_back) return shortfall;
  return {JobVerdict::unknown, unseen_entries_};
}

std::pair<JobVerdict, std::string> GroupSupply::explain(const JobChances& chances) const {
  const auto open = open_to(chances);
  if (open.any() && is_bound_over_all_) return {JobVerdict::held_back, over_all_.why_no_more()};
  const bool all_are_sick = chances.entries.is_subset_of(sick_);
  const bool some_are_asked = open.intersects(asked_);
  demand::CauseTally tally(names_);
  // A sick entry is named beside others only if the policy counts on it.
  for_each_in(all_are_sick || (open.any() && !some_are_asked) ? chances.entries : chances.entries - sick_,
              [&](std::size_t i) { tally.add(cause_at(i, chances, some_are_asked), i); });
  return {all_are_sick ? JobVerdict::sites_sick : JobVerdict::held_back, tally.text()};
}

std::string GroupSupply::cause_at(std::size_t entry, const JobChances& chances, bool some_are_asked) const {
  if (!chances.passed_over.empty() && chances.passed_over[entry] && !sick_[entry])
    return "the negotiator passes over free slots that accept them, perhaps for a quota or a concurrency "
           "limit,";
  if (!entries_[entry].obstacle.empty()) return entries_[entry].obstacle;
  return some_are_asked ? entries_[entry].room.why_no_more() : "the policy asks for no pilot";
}

}  // namespace glidepath::report
