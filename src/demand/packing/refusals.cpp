#include "demand/packing/refusals.hpp"

#include <algorithm>

namespace glidepath::demand::packing {
namespace {

constexpr UnixTime refusal_lasts = 2 * 3600;

// These bound the memory of one entry.
constexpr std::size_t most_slots_watched = 100;
constexpr std::size_t most_refusals = 50;

/// Small enough to be stored as a number, and never 0.
std::uint64_t tag_of(const FreeSlot& slot) { return (stable_hash(slot.name) >> 24U) + 1; }

}  // namespace

void recall_slots_passed_over(EntrySupply& entry) {
  const auto& before = entry.before().passed_over;
  if (before.empty()) return;
  for (auto& slot : entry.free_slots->all()) {
    const auto found = before.find(tag_of(slot));
    // A large entry always has some slot between two jobs, so the count begins anew when a job starts in it.
    if (found != before.end() && found->second.free_cpus <= slot.free_cpus)
      slot.cycles_passed_over = found->second.cycles;
  }
  std::ranges::stable_sort(entry.free_slots->all(), std::greater{}, &FreeSlot::cycles_passed_over);
}

void remember_slots_passed_over(EntrySupply& entry) {
  for (const auto& slot : entry.free_slots->all()) {
    if (!slot.fits_a_long_wait || entry.after.passed_over.size() >= most_slots_watched) continue;
    entry.after.passed_over[tag_of(slot)] = {slot.cycles_passed_over + 1, slot.free_cpus};
    entry.slots_passed_over += slot.cycles_passed_over >= cycles_to_discount_a_slot ? 1 : 0;
  }
}

Refusals::Refusals(std::span<EntrySupply> entries, const PoolPilots& pool_pilots, UnixTime now)
    : entries_(entries), pool_pilots_(pool_pilots), now_(now) {
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    for (const auto& [kind, refusal] : entries[entry].before().refusals) {
      if (refusal.until > now) refusing_.emplace(kind, entry);
    }
  }
}

void Refusals::recall(Need& need, PilotJudge& judge) {
  const auto& kind = *need.kind;
  const auto [first, end] = refusing_.equal_range(kind.id);
  if (first == end) return;
  auto prospects = *need.prospects;
  for (auto each = first; each != end; ++each) {
    auto& entry = entries_[each->second];
    const auto& before = entry.before().refusals.at(kind.id);
    const auto running = running_at(kind, entry);
    const auto prospect = std::ranges::find(prospects, each->second, &Prospect::entry);
    if (running > before.running || prospect == prospects.end()) continue;
    entry.after.refusals[kind.id] = {std::min(before.until, now_ + refusal_lasts), running};
    entry.jobs_passing_over += kind.waiting();
    prospect->outlook = Prospect::Outlook::refused;
  }
  need.prospects = &judge.keep(std::move(prospects));
}

void Refusals::note(const Need& need, std::size_t entry) {
  auto& refusals = entries_[entry].after.refusals;
  if (refusals.size() < most_refusals)
    refusals.try_emplace(need.kind->id, now_ + refusal_lasts, running_at(*need.kind, entries_[entry]));
}

Count Refusals::running_at(const JobKind& kind, const EntrySupply& entry) const {
  Count running = 0;
  for (const auto& part : kind.parts) {
    running += std::ranges::count_if(part.jobs->running_on, [&](const std::string& host) {
      const auto found = pool_pilots_.places.find(pilot_of(host));
      return found != pool_pilots_.places.end() && found->second.entry == entry.name();
    });
  }
  return running;
}

}  // namespace glidepath::demand::packing
