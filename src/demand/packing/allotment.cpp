#include "demand/packing/allotment.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "demand/packing/backlog.hpp"
#include "demand/packing/packer.hpp"
#include "demand/packing/request.hpp"
#include "demand/packing/tier_shares.hpp"

namespace glidepath::demand::packing {
namespace {

/// Without removal, a pilot asked for in vain is wasted in full.
constexpr double eagerness_without_removal = 0.6;

/// How long the later tiers wait for a Factory to come back, as a share of health.patience. After a restart
/// of its collector, a Factory shows its entries again within five of its cycles.
constexpr double wait_for_a_factory = 0.25;

/// The entries in no tier, or those in one.
struct Stage {
  std::size_t rank = 0;
  const config::Tier* tier = nullptr;
  bool is_later = false;

  [[nodiscard]] Seconds after() const { return tier != nullptr ? tier->after : Seconds{0}; }

  /// Whether it may be asked for jobs that have not come yet, and for more than the jobs fill.
  [[nodiscard]] bool speculates() const {
    return !is_later && (tier == nullptr || (tier->after == Seconds{0} && !tier->budget));
  }
};

/// For each need, whether some of its jobs are halfway to being overdue.
std::vector<bool> late_needs(const GroupDemand& demand, const config::Config& config) {
  std::vector<bool> late(demand.needs.size());
  const auto overdue = config.overdue_after();
  if (!overdue) return late;
  for (const auto& claim : demand.claims) {
    if (claim.need != GroupDemand::no_need && claim.queue->idle_for(*claim.shape, *overdue / 2) > 0)
      late[claim.need] = true;
  }
  return late;
}

/// Each need is planned for twice: first its overdue jobs, and then the others.
std::vector<ByAge> places_by_age(const Packer& packer) {
  const auto places = packer.places_to_count_on();
  std::vector<ByAge> by_age;
  for (std::size_t i = 0; i + 1 < places.size(); i += 2) by_age.push_back({places[i], places[i + 1]});
  return by_age;
}

/// The lowest rank of any group's entries. A group that has failed to plan may have some in no tier.
std::size_t first_rank_of(std::span<Draft* const> drafts) {
  const auto& input = drafts.front()->input;
  if (drafts.size() < input.config.groups.size() && !input.explains) return 0;
  auto first = input.config.tiers.size();
  for (const auto* draft : drafts) {
    if (draft->sized.demand) first = std::min(first, draft->sized.learned.first_rank);
    if (draft->plan.visibility != Visibility::blind || !draft->group.sizing.traits().follows_tiers) continue;
    for (const auto& entry : draft->plan.entries) first = std::min(first, entry.rank());
  }
  return first;
}

class Allotment {
 public:
  explicit Allotment(std::vector<Draft*> drafts)
      : drafts_(std::move(drafts)),
        input_(drafts_.front()->input),
        demands_(std::ranges::to<std::vector>(
            drafts_ | std::views::transform([](Draft* draft) { return draft->sized.demand.get(); }))),
        backlog_(demands_, input_.config.overdue_after()),
        counted_(drafts_.size()) {}

  void run(std::size_t first) && {
    const auto& tiers = input_.config.tiers;
    share_what_is_full();
    for (std::size_t rank = 0; rank <= tiers.size(); ++rank)
      plan_stage({rank, rank > 0 ? &tiers[rank - 1] : nullptr, rank > first});
    for (auto* draft : drafts_) make_requests(*draft);
  }

 private:
  void share_what_is_full() {
    std::set<std::string_view> full;
    auto entries = demands_ | std::views::transform(&GroupDemand::entries) | std::views::join;
    for (const auto& entry : entries) {
      if (entry.after.congestion.is_full()) full.insert(entry.name());
    }
    for (auto& entry : entries) entry.is_known_full = full.contains(entry.name());
  }

  void plan_stage(const Stage& stage) {
    std::optional<TierShares> shares;
    if (stage.tier != nullptr) shares.emplace(stage.rank - 1, drafts_);
    if (stage.is_later) mark_as_later(stage);

    const auto before = backlog_.mark();
    const auto shared_room = room_that_all_share();
    std::map<std::size_t, Packer> packers;
    for (std::size_t group = 0; group < drafts_.size(); ++group) {
      if (!std::ranges::contains(demands_[group]->entries, stage.rank, &EntrySupply::rank)) continue;
      const auto& packer = packers.emplace(group, plan_turn(stage, group, shared_room)).first->second;
      backlog_.serve(group, stage.after(), places_by_age(packer));
    }
    if (shares && shares->cut_to_the_room(packers)) {
      backlog_.rewind_to(before);
      for (const auto& [group, packer] : packers) backlog_.serve(group, stage.after(), places_by_age(packer));
    }
    for (const auto& [group, packer] : packers) {
      counted_[group] += packer.pilots_to_count_on();
      if (stage.rank < input_.config.tiers.size()) await_pilots_to_follow(stage, group);
    }
  }

  /// An entry whose queue is at its limit is not full: it is refilled as its pilots start. So a long backlog
  /// waits for that, until it is overdue.
  void await_pilots_to_follow(const Stage& stage, std::size_t group) {
    auto& demand = *demands_[group];
    const auto unserved = backlog_.unserved(group, stage.after());
    std::vector<ByAge> places(unserved.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto& need = demand.needs[i];
      for (const auto& prospect : *need.prospects) {
        const auto jobs = unserved[i].young - places[i].young;
        if (jobs <= 0) break;
        auto& entry = demand.entries[prospect.entry];
        if (entry.rank != stage.rank || !prospect.is_expected() || entry.planned == 0 ||
            entry.planned < entry.most)
          continue;
        const auto holds = prospect.chance * static_cast<double>(std::max<Count>(
                                                 entry.variants[prospect.variant].holds(need.size), 1));
        const auto left = std::min(entry.to_follow, entry.counted_on - entry.planned) - entry.awaited;
        const auto pilots = std::min(std::max<Count>(left, 0), static_cast<Count>(std::ceil(jobs / holds)));
        entry.awaited += pilots;
        places[i].young += holds * static_cast<double>(pilots);
      }
    }
    backlog_.serve(group, stage.after(), places);
  }

  /// Pilots that only stand in a full entry's queue take none of it, or they would keep the later tiers out.
  /// If the sum is then too large, demand/reconcile.hpp cuts it.
  [[nodiscard]] Count room_that_all_share() const {
    const auto room = std::ranges::min(drafts_ | std::views::transform([](const Draft* draft) {
                                         return draft->sized.shared_room.value_or(0);
                                       }));
    return std::ranges::fold_left(counted_, room, std::minus{});
  }

  /// The entries of a Factory that has just gone missing may be earlier ones, and serving.
  void mark_as_later(const Stage& stage) {
    const bool awaits_a_factory = std::ranges::any_of(drafts_, [&](const Draft* draft) {
      const auto since = draft->sized.learned.factory_unseen_since;
      return since != 0 && Seconds{input_.now - since} < wait_for_a_factory * input_.config.health.patience;
    });
    for (auto* demand : demands_) {
      for (auto& entry : demand->entries) {
        if (entry.rank != stage.rank) continue;
        entry.is_later = true;
        if (!awaits_a_factory) continue;
        entry.most = 0;
        entry.tier_limit =
            fmt::format("tier {} waits a few minutes for a Factory that has gone missing", stage.tier->name);
      }
    }
  }

  [[nodiscard]] Packer plan_turn(const Stage& stage, std::size_t group, Count shared_room) {
    auto& demand = *demands_[group];
    const auto& settings = drafts_[group]->input.group;
    const auto patience = input_.config.health.patience;
    const auto eagerness =
        settings.sizing.eagerness * (settings.removal.disabled ? eagerness_without_removal : 1);
    Packer packer(demand.entries, std::min(demand.room - counted_[group], shared_room),
                  stage.speculates() ? std::optional(eagerness) : std::nullopt, input_.now, patience);
    auto own = std::views::iota(0UZ, demand.entries.size()) |
               std::views::filter([&](std::size_t i) { return demand.entries[i].rank == stage.rank; });

    // A floor that is meant for a group's usual entries must not keep pilots at paid ones.
    if (stage.speculates() || stage.tier->groups.contains(settings.name)) {
      for (const auto i : own)
        packer.plan_at_least(i, settings.limits.min_running_per_entry - demand.entries[i].pilots_in_pool);
    }
    plan_needs(stage, group, packer);
    for (const auto i : own) {
      auto& entry = demand.entries[i];
      const auto for_jobs = entry.planned;
      if (stage.speculates())
        packer.plan_at_least(i, places_to_keep(entry.reliability, entry.after, input_.now, patience));
      entry.places_kept = entry.planned - for_jobs;
    }
    packer.share_the_room();
    return packer;
  }

  void plan_needs(const Stage& stage, std::size_t group, Packer& packer) const {
    const auto& demand = *demands_[group];
    const auto unserved = backlog_.unserved(group, stage.after());
    const auto late = late_needs(demand, input_.config);
    std::map<const Prospects*, Prospects> in_stage;
    for (std::size_t i = 0; i < demand.needs.size(); ++i) {
      auto need = demand.needs[i];
      const auto [overdue, young] = unserved[i];
      need.waiting = stage.speculates() || young >= least_need ? young : 0;
      need.expected = stage.speculates() ? backlog_.expected(group)[i] : 0;
      if (overdue + need.jobs() > 0 && !input_.config.tiers.empty()) {
        const auto [place, is_new] = in_stage.try_emplace(need.prospects);
        if (is_new) {
          std::ranges::copy_if(*need.prospects, std::back_inserter(place->second), [&](const Prospect& each) {
            return demand.entries[each.entry].rank == stage.rank;
          });
        }
        need.prospects = &place->second;
      }
      const bool may_pass_on = stage.rank < input_.config.tiers.size() || backlog_.shared(group)[i];
      packer.plan_for({nullptr, need.prospects, need.size, need.counts, overdue}, {may_pass_on, true, true});
      packer.plan_for(need, {may_pass_on, false, late[i]});
    }
  }

  std::vector<Draft*> drafts_;
  const PlanInput& input_;  // For what all groups have in common.
  std::vector<GroupDemand*> demands_;
  Backlog backlog_;
  std::vector<Count> counted_;  // For each group, the pilots of earlier stages that are counted on.
};

}  // namespace

void allot_pilots(std::span<Draft* const> drafts) {
  auto with_demand = std::ranges::to<std::vector>(
      drafts | std::views::filter([](const Draft* draft) { return draft->sized.demand != nullptr; }));
  if (!with_demand.empty()) Allotment(std::move(with_demand)).run(first_rank_of(drafts));
}

}  // namespace glidepath::demand::packing
