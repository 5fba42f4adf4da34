#include "demand/packing/backlog.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <ranges>

namespace glidepath::demand::packing {
namespace {

/// Shares of jobs must add up to whole ones again, or a trace of a job would get a pilot.
double without_rounding_error(double jobs) { return std::round(jobs * 1e6) / 1e6; }

double share_served(double jobs, double places) {
  return places <= 0 ? 0 : jobs - places < least_need ? 1 : places / jobs;
}

}  // namespace

Backlog::Backlog(std::span<GroupDemand* const> demands, std::optional<Seconds> overdue_after)
    : overdue_after_(overdue_after) {
  for (const auto* demand : demands) groups_.push_back({demand});
  index_lots();
  share_out_forecasts();
}

void Backlog::index_lots() {
  struct Lot {
    double in_free_slots = 0;
    double after_running_jobs = 0;
    const Group* last_taker = nullptr;
  };
  std::vector<Lot> lots;
  // All groups plan from one snapshot, so an address names the same jobs to each.
  boost::unordered_flat_map<std::pair<const JobShape*, std::uint32_t>, std::uint32_t> places;
  for (auto& group : groups_) {
    group.lots.reserve(group.demand->claims.size());
    for (const auto& claim : group.demand->claims) {
      const auto [place, is_new] = places.try_emplace({claim.shape, claim.lot}, lots.size());
      auto& lot = is_new ? lots.emplace_back() : lots[place->second];
      lot.in_free_slots += claim.in_free_slots;
      // Each group has slots of its own, but all see the same jobs end.
      lot.after_running_jobs = std::max(lot.after_running_jobs, claim.after_running_jobs);
      lot.last_taker = &group;
      group.lots.push_back(place->second);
    }
  }
  served_.reserve(lots.size());
  for (const auto& lot : lots) served_.push_back({lot.in_free_slots + lot.after_running_jobs});
  for (auto& group : groups_) {
    group.shared.resize(group.demand->needs.size());
    for (const auto& [claim, lot] : std::views::zip(group.demand->claims, group.lots)) {
      if (claim.need != GroupDemand::no_need && lots[lot].last_taker != &group)
        group.shared[claim.need] = true;
    }
  }
}

void Backlog::share_out_forecasts() {
  boost::unordered_flat_map<const JobShape*, const Group*> providers;
  for (auto& group : groups_) {
    group.expected.resize(group.demand->needs.size());
    for (const auto& [like, need, without_a_slot, can_be_served] : group.demand->foreseen) {
      if (can_be_served) providers.try_emplace(like, &group);
      const auto provider = providers.find(like);
      if (need != GroupDemand::no_need && (provider == providers.end() || provider->second == &group))
        group.expected[need] += without_a_slot;
    }
  }
}

ByAge Backlog::unserved_of(const GroupDemand::Claim& claim, std::uint32_t lot, Seconds after) const {
  double overdue = 0;
  if (overdue_after_) {
    // Ages are known for a shape, and not for each of its lots.
    const auto& shape = *claim.shape;
    overdue = static_cast<double>(claim.queue->idle_for(shape, std::max(after, *overdue_after_))) *
              static_cast<double>(shape.idle_in(claim.lot)) / static_cast<double>(shape.counts.idle);
  }
  const auto& served = served_[lot];
  const auto young = after > Seconds{0} ? 0 : claim.waiting - std::max(overdue, served.overdue);
  return {std::max(overdue - served.overdue, 0.0), std::max(young - served.young, 0.0)};
}

std::vector<ByAge> Backlog::unserved(std::size_t group, Seconds after) const {
  const auto& of = groups_[group];
  std::vector<ByAge> jobs(of.demand->needs.size());
  for (const auto& [claim, lot] : std::views::zip(of.demand->claims, of.lots)) {
    if (claim.need == GroupDemand::no_need) continue;
    const auto [overdue, young] = unserved_of(claim, lot, after);
    jobs[claim.need].overdue += overdue;
    jobs[claim.need].young += young;
  }
  for (auto& [overdue, young] : jobs) {
    const auto all = overdue + young;
    overdue = std::round(overdue);
    young = after > Seconds{0} ? 0 : std::max(without_rounding_error(all - overdue), 0.0);
  }
  return jobs;
}

void Backlog::serve(std::size_t group, Seconds after, std::span<const ByAge> places) {
  const auto& of = groups_[group];
  auto shares = unserved(group, after);
  for (auto&& [jobs, found] : std::views::zip(shares, places))
    jobs = {share_served(jobs.overdue, found.overdue), share_served(jobs.young, found.young)};
  for (const auto& [claim, lot] : std::views::zip(of.demand->claims, of.lots)) {
    if (claim.need == GroupDemand::no_need) continue;
    const auto [overdue, young] = unserved_of(claim, lot, after);
    served_[lot].overdue += shares[claim.need].overdue * overdue;
    served_[lot].young += shares[claim.need].young * young;
  }
}

}  // namespace glidepath::demand::packing
