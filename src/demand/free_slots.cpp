#include "demand/free_slots.hpp"

#include <algorithm>

namespace glidepath::demand {

std::map<std::string_view, FreeSlots> free_slots(const Pool& pool, const std::string& client, UnixTime now) {
  std::map<std::string_view, std::vector<FreeSlot>> by_entry;
  for (const auto& [name, slot] : pool.slots) {
    if (slot.use != Slot::Use::unclaimed || slot.dynamic || slot.cpus < 1) continue;
    if (slot.origin == nullptr || slot.origin->client != client) continue;
    if (slot.has_retired(now) || slot.reports_failure()) continue;
    const auto* const detail = slot.detail.get();
    const Room room{
        .free = {.cpus = slot.cpus,
                 .memory = slot.memory,
                 .gpus = detail != nullptr ? detail->gpus : 0,
                 .disk = detail != nullptr ? detail->disk.value_or(unknown_amount) : unknown_amount},
        .untouched = !slot.partitionable || slot.cpus >= slot.total_cpus,
        .divisible = slot.partitionable};
    by_entry[slot.origin->entry].push_back({name, detail != nullptr ? &detail->attributes : nullptr, room});
  }
  std::map<std::string_view, FreeSlots> all;
  for (auto& [entry, slots] : by_entry) all.emplace(entry, std::move(slots));
  return all;
}

FreeSlots::FreeSlots(std::vector<FreeSlot> slots) : slots_(std::move(slots)) {
  std::ranges::sort(slots_, {}, &FreeSlot::name);
  find_largest();
}

bool FreeSlots::any_fits(const JobSize& job) const {
  return may_fit(job) &&
         std::ranges::any_of(slots_, [&](const FreeSlot& slot) { return slot.room.fits(job); });
}

Count FreeSlots::take(const JobKind& kind, Count most, SlotMatcher& matcher) {
  if (!may_fit(kind.size)) return 0;
  Count placed = 0;
  for (auto& slot : slots_) {
    if (!matcher.accepts(kind, slot)) continue;
    placed += slot.room.take(kind.size, most - placed);
    slot.wanted |= kind.counts.idle > 0;
    have_shrunk_ = true;
    if (placed == most) return placed;
  }
  if (have_shrunk_) find_largest();
  return placed;
}

void FreeSlots::find_largest() {
  largest_.clear();
  for (const auto& slot : slots_) largest_.add(slot.room);
  have_shrunk_ = false;
}

SlotMatcher::SlotMatcher(const Expression& slot_match, UnixTime now)
    : expression_(slot_match.at(now)), always_(slot_match.text() == "true") {}

bool SlotMatcher::passes(const JobKind& kind, FreeSlot& slot) {
  if (std::exchange(kind_, &kind) != &kind) {
    job_.reset();
    const auto known =
        std::ranges::find_if(job_ads_, [&](const Ad* ad) { return *ad == kind.for_slot_match; });
    job_ad_ = static_cast<std::size_t>(known - job_ads_.begin());
    if (known == job_ads_.end() && job_ad_ < slot.judged.size()) job_ads_.push_back(&kind.for_slot_match);
  }
  if (job_ad_ == slot.judged.size()) return evaluate(slot);
  if (!slot.judged[job_ad_]) slot.passed[job_ad_] = evaluate(slot);
  slot.judged[job_ad_] = true;
  return slot.passed[job_ad_];
}

bool SlotMatcher::evaluate(const FreeSlot& slot) {
  if (!job_) job_.emplace(kind_->for_slot_match);
  static const Ad nothing;
  const auto* const attributes = slot.attributes != nullptr ? slot.attributes : &nothing;
  return matcher_.test(expression_, job_.value(),
                       slots_.try_emplace(attributes, *attributes).first->second) == Verdict::yes;
}

}  // namespace glidepath::demand
