#include "demand/outlook.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace glidepath::demand {
namespace {

Count take_up_to(Count most, Count& from) {
  const auto taken = std::min(most, from);
  from -= taken;
  return taken;
}

std::string why_skipped(const Shape& shape) {
  if (shape.unreadable.empty()) return "`jobs` ends in error for them";
  return fmt::format("their {} cannot be read", fmt::join(shape.unreadable, ", "));
}

}  // namespace

std::uint32_t add_chances(JobOutlook& outlook, JobChances chances) {
  outlook.chances.push_back(std::move(chances));
  return static_cast<std::uint32_t>(outlook.chances.size() - 1);
}

void add_lots(JobOutlook& outlook, const JobKind::Part& part, std::uint32_t chances, const Resources& request,
              Placed& placed) {
  const auto shape = static_cast<std::uint32_t>(part.jobs - part.queue->shapes.data());
  const auto add = [&](std::uint32_t lot, Count idle) {
    auto& added = outlook.lots.emplace_back(part.queue, shape, lot, chances, part.curbed, request, idle);
    if (part.curbed) return;
    added.in_free_slots = take_up_to(idle, placed.in_free_slots);
    added.after_running_jobs = take_up_to(idle - added.in_free_slots, placed.after_running_jobs);
  };
  if (!part.lot) return for_each_lot(*part.jobs, add);
  if (const auto idle = part.jobs->idle_in(*part.lot); idle > 0) add(*part.lot, idle);
}

void add_unmatched(JobOutlook& outlook, const Matching& matching) {
  const EntrySet none(outlook.entries.size());
  const auto by_match = add_chances(outlook, {none});
  Placed placed;
  for (const auto& shape : matching.unmatched) {
    if (shape.counts.idle + shape.idle_curbed == 0) continue;
    const auto chances =
        shape.skipped ? add_chances(outlook, {.entries = none, .refusal = why_skipped(shape)}) : by_match;
    for (const auto& part : shape.parts) add_lots(outlook, {part}, chances, {}, placed);
  }
}

Headroom headroom_under(std::span<const LimitCheck> checks) {
  Headroom tightest;
  for (const auto& check : checks) {
    const auto room = std::max<Count>(check.limit.max - check.count, 0);
    if (check.counts == TriggeredLimit::Counts::total && room < tightest.pilots)
      tightest = {room, TriggeredLimit{check.scope, check.counts}.key(), check.limit.max};
  }
  return tightest;
}

Headroom headroom_at_entry(std::span<const LimitCheck> checks, const config::GroupLimits& limits,
                           Count lost) {
  if (limits.max_idle_per_entry == 0) return {0, "idle_glideins_per_entry", 0};
  auto ours = headroom_under(checks);
  ours.pilots = std::max<Count>(ours.pilots - lost, 0);
  return ours;
}

EntrySet tally_too_large(CauseTally& tally, const Resources& request, std::span<const Resources> pilots,
                         EntrySet entries) {
  for (const auto& [name, amount] : std::views::zip(request_names, amounts)) {
    auto too_small = entries;
    for_each_in(entries, [&](std::size_t i) { too_small[i] = request.*amount > pilots[i].*amount; });
    if (too_small.any()) tally.add(fmt::format("{} = {} fits no pilot", name, request.*amount), too_small);
    entries -= too_small;
  }
  return entries;
}

std::vector<Hindrance> refusals_by_size(const Resources& request, const Resources& pilot) {
  std::vector<Hindrance> refusals;
  for (const auto& [name, amount] : std::views::zip(request_names, amounts)) {
    if (request.*amount <= pilot.*amount) continue;
    const auto asked = fmt::format("{} = {}", name, request.*amount);
    refusals.emplace_back(Hindrance::By::request, asked,
                          fmt::format("{}, and a pilot has {}", asked, pilot.*amount));
  }
  return refusals;
}

}  // namespace glidepath::demand
