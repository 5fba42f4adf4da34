#include "demand/packing/limits.hpp"

#include <algorithm>
#include <ranges>

#include "demand/factory_limits.hpp"
#include "demand/outlook.hpp"

namespace glidepath::demand::packing {
namespace {

Count room_under(const config::Limit& limit, const SlotTotals& pilots) {
  return std::max<Count>(limit.max - pilots.total, 0);
}

}  // namespace

Limits::Limits(const View& view, std::span<EntrySupply> entries, const PoolTotals& pilots)
    : input_(view.input), entries_(entries), pilots_(pilots), fewest_idle_(entries.size()) {
  const auto& limits = input_.group.limits;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    auto& entry = entries[i];
    const auto present = entry.pilots_in_pool + entry.reliability.lost;
    const auto at_factory = factory_limits(input_.config, input_.group, input_.snapshot, entry.seen->plan);
    entry.room_at_factory = at_factory.room_to_plan(present);
    if (stop(i, {}) || !entry.takes_requests) continue;
    const auto ours = std::max<Count>(limits.max_running_per_entry - present, 0);
    entry.most = std::min({ours, entry.room_at_factory.value_or(ours),
                           most_planned_per_queued * std::min<Count>(limits.max_idle_per_entry, 10'000)});
    // Each may be a whole node, until one shows its size.
    if (entry.stated.cores_are_open && !entry.is_known()) entry.most = std::min(entry.most, several_pilots);
    if (entry.most > 0)
      entry.to_follow = std::min(ours, at_factory.room_beside(present).value_or(ours)) - entry.most;
  }
}

void Limits::apply_to(Need& need, PilotJudge& judge) {
  if (need.jobs() <= 0 || (need.idle_pilots.empty() && !without_idle_pilots_.insert(need.prospects).second))
    return;
  const auto in_all = std::ranges::fold_left(need.idle_pilots | std::views::values, Count{0}, std::plus{});
  Prospects open;
  for (const auto& prospect : *need.prospects) {
    const auto found = need.idle_pilots.find(prospect.entry);
    const IdlePilots idle{found != need.idle_pilots.end() ? found->second : 0, in_all};
    auto& fewest = fewest_idle_[prospect.entry];
    if (prospect.is_expected())
      fewest = {std::min(idle.at_entry, fewest.value_or(idle).at_entry),
                std::min(in_all, fewest.value_or(idle).in_all)};
    if (in_all == 0 || !stop(prospect.entry, idle)) open.push_back(prospect);
  }
  if (open.size() < need.prospects->size()) need.prospects = &judge.keep(std::move(open));
}

Count Limits::room() const {
  return std::min(room_under(input_.group.limits.running_glideins_total, pilots_.group), shared_room());
}

Count Limits::shared_room() const {
  const auto& limits = input_.config.limits;
  return std::min(room_under(limits.running_glideins_total, pilots_.frontend),
                  room_under(limits.running_glideins_total_global, pilots_.global));
}

Headroom Limits::headroom_at(std::size_t entry) const {
  return headroom_at_entry(of_one_entry(checks_with(entry, {})), input_.group.limits,
                           entries_[entry].reliability.lost);
}

Headroom Limits::headroom() const {
  return headroom_under(over_all_entries(limit_checks({}, pilots_, input_.group, input_.config.limits)));
}

std::array<LimitCheck, 8> Limits::checks_at(std::size_t entry) const {
  return checks_with(entry, fewest_idle_[entry].value_or(IdlePilots{}));
}

std::array<LimitCheck, 8> Limits::checks_with(std::size_t entry, IdlePilots idle) const {
  auto pilots = pilots_;
  pilots.group.idle = pilots.frontend.idle = pilots.global.idle = idle.in_all;
  return limit_checks({entries_[entry].pilots_in_pool, idle.at_entry}, pilots, input_.group,
                      input_.config.limits);
}

bool Limits::stop(std::size_t entry, IdlePilots idle) const {
  return std::ranges::any_of(checks_with(entry, idle),
                             [](const LimitCheck& check) { return check.count >= check.limit.max; });
}

}  // namespace glidepath::demand::packing
