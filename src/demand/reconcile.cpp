#include "demand/reconcile.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <ranges>

#include "demand/fair_share.hpp"

namespace glidepath::demand {
namespace {

Count sum_of(std::span<const Count> counts) { return std::ranges::fold_left(counts, Count{0}, std::plus{}); }

void cut(RequestSize& size, Count pilots, std::string_view limit) {
  if (pilots == 0) return;
  size.max -= pilots;
  size.growth = std::max<Count>(size.growth - pilots, 0);
  if (size.idle > 0) size.why_no_pilot = NoPilot::shared_limit;
  size.idle = std::min(size.idle, size.growth);
  size.steps.push_back({"REQUEST idle", size.idle, "cut, to stay within {}", {limit}});
  size.steps.push_back({"REQUEST max", size.max, "likewise"});
}

/// Returns the part of `excess` that is left.
Count cut_the_largest(std::span<const std::vector<RequestSize*>> groups, Count RequestSize::* part,
                      Count excess, std::string_view limit) {
  if (excess <= 0) return 0;
  std::vector<std::vector<Count>> claims;
  std::vector<Count> totals;
  for (const auto& sizes : groups)
    totals.push_back(
        sum_of(claims.emplace_back(std::ranges::to<std::vector>(sizes | std::views::transform(part)))));
  const auto rooms = fair_shares(totals, sum_of(totals) - excess);
  for (const auto& [sizes, of_group, room] : std::views::zip(groups, claims, rooms)) {
    const auto shares = fair_shares(of_group, room);
    for (const auto& [size, claim, share] : std::views::zip(sizes, of_group, shares))
      cut(*size, claim - share, limit);
  }
  return excess - sum_of(totals);
}

}  // namespace

void cut_back(std::span<const std::vector<RequestSize*>> groups, Count excess, std::string_view limit) {
  cut_the_largest(groups, &RequestSize::max, cut_the_largest(groups, &RequestSize::growth, excess, limit),
                  limit);
}

std::vector<GroupPlanPtr> reconcile(const config::Config& config, std::vector<GroupPlanPtr> plans) {
  Count growth = 0;
  Count max = 0;
  std::optional<Count> room;
  for (const auto& [group, plan] : std::views::zip(config.groups, plans)) {
    if (!shares_limits(group)) continue;
    if (plan->shared_room) room = std::min(*plan->shared_room, room.value_or(*plan->shared_room));
    for (const auto& entry : plan->entries) {
      growth += entry.size.growth;
      max += entry.size.max;
    }
  }
  const auto most =
      std::min(config.limits.running_glideins_total.max, config.limits.running_glideins_total_global.max);
  const auto excess = std::max(growth - room.value_or(growth), max - most);
  if (excess <= 0) return plans;

  std::vector<std::vector<RequestSize*>> sizes;
  for (auto&& [group, plan] : std::views::zip(config.groups, plans)) {
    if (!shares_limits(group)) continue;
    const auto copy = std::make_shared<GroupPlan>(*plan);
    sizes.emplace_back();
    for (auto& entry : copy->entries) sizes.back().push_back(&entry.size);
    plan = copy;
  }
  cut_back(sizes, excess, "the running_glideins_total that all groups share");
  return plans;
}

Warnings warnings_of_empty_tiers(const config::Config& config, const Snapshot& snapshot,
                                 std::span<const GroupPlanPtr> plans) {
  Warnings warnings;
  for (std::size_t i = 0; i < config.tiers.size(); ++i) {
    const auto& tier = config.tiers[i];
    const auto may_have_one = [&](const auto& each) {
      const auto& [group, plan] = each;
      return tier.covers(group.name) && (snapshot.unseen_factory_of(group) ||
                                         std::ranges::any_of(plan->entries, [&](const EntryPlan& entry) {
                                           return entry.tier && entry.tier->tier == i;
                                         }));
    };
    if (std::ranges::any_of(std::views::zip(config.groups, plans), may_have_one)) continue;
    warnings.push_back(Warning(Warning::Kind::empty_tier,
                               "it has no entry, so its order and limits bind nothing; see whether `entries` "
                               "is misspelt, or an earlier tier takes them")
                           .under("tier " + tier.name));
  }
  return warnings;
}

// Each group is compared with the first that takes a job, so the work grows with the jobs alone.
Warnings warnings_of_shared_jobs(const config::Config& config, std::span<const GroupPlanPtr> plans) {
  Warnings warnings;
  boost::unordered_flat_map<std::uint64_t, std::size_t> first_taker;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    Count taken = 0;
    std::map<std::size_t, Count> shared_with;
    for (const auto& [jobs, count] : plans[i]->idle_jobs_taken) {
      taken += count;
      if (const auto [first, is_new] = first_taker.try_emplace(jobs, i); !is_new)
        shared_with[first->second] += count;
    }
    for (const auto& [other, count] : shared_with) {
      if (shares_jobs(config.groups[other]) && shares_jobs(config.groups[i])) continue;
      warnings.push_back(
          Warning(Warning::Kind::jobs_shared,
                  "groups {} and {} take the same jobs ({} of the latter's idle ones), and "
                  "each asks for pilots for them; use `packing` in both, or narrow `jobs` or `match` in one",
                  config.groups[other].name, config.groups[i].name, count == taken ? "all" : "some")
              .under("group " + config.groups[i].name));
    }
  }
  return warnings;
}

}  // namespace glidepath::demand
