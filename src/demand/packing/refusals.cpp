#include "demand/packing/refusals.hpp"

#include <algorithm>
#include <numeric>

namespace glidepath::demand::packing {
namespace {

/// Longer than a negotiator takes to come round.
constexpr Count cycles_to_believe = 6;
constexpr UnixTime refusal_lasts = 2 * 3600;

/// Bounds the work and the memory. Other kinds count on every slot that fits them.
constexpr std::size_t most_kinds_watched = 50;

/// Small enough to be stored as a number, and never 0.
Count tag_of(const FreeSlot& slot) { return static_cast<Count>(stable_hash(slot.name) >> 24U) + 1; }

/// The jobs of one kind that run at each entry. They are counted once, and only if asked for.
class RunningJobs {
 public:
  RunningJobs(const JobKind& kind, const PoolPilots& pool_pilots) : kind_(kind), pool_pilots_(pool_pilots) {}

  Count at(const EntrySupply& entry) {
    if (!by_entry_) count(by_entry_.emplace());
    return (*by_entry_)[entry.name()];
  }

 private:
  using ByEntry = boost::unordered_flat_map<std::string_view, Count>;

  void count(ByEntry& by_entry) const {
    for (const auto& part : kind_.parts) {
      for (const auto& host : part.jobs->running_on) {
        const auto found = pool_pilots_.entry_of_pilot.find(pilot_of(host));
        if (found != pool_pilots_.entry_of_pilot.end()) ++by_entry[found->second];
      }
    }
  }

  const JobKind& kind_;
  const PoolPilots& pool_pilots_;
  std::optional<ByEntry> by_entry_;
};

/// Follows one kind of job at one entry.
struct Watch {
  const JobKind& kind;

  EntrySupply& entry;
  RunningJobs& running_jobs;
  UnixTime now;

  [[nodiscard]] PassedOver before() const {
    const auto found = entry.before().passed_over.find(kind.id);
    return found == entry.before().passed_over.end() ? PassedOver{} : found->second;
  }

  /// A refusal ends with time, or as soon as one more of the jobs runs there.
  [[nodiscard]] bool still_refuses() const {
    const auto until = before().refused_until;
    if (until <= now) return false;
    const auto running = running_jobs.at(entry);
    if (running > before().running) return false;
    refuse(std::min(until, now + refusal_lasts), running);
    return true;
  }

  /// A large entry always has some slot between two jobs, so it must be the same one throughout.
  [[nodiscard]] bool begins_to_refuse(SlotMatcher& matcher) const {
    if (!entry.free_slots->may_fit(kind.size)) return false;
    const auto watched = before().slot;
    const FreeSlot* roomiest = nullptr;
    Count cycles = 1;
    for (auto& slot : entry.free_slots->all()) {
      if (!slot.room.fits(kind.size)) continue;
      const bool is_watched = watched != 0 && tag_of(slot) == watched;
      const bool is_roomier = roomiest == nullptr || slot.room.free.cpus > roomiest->room.free.cpus;
      if (!(is_watched || is_roomier) || !matcher.accepts(kind, slot)) continue;
      roomiest = &slot;
      if (!is_watched) continue;
      cycles += before().cycles;
      break;
    }
    if (roomiest == nullptr) return false;
    if (cycles >= cycles_to_believe && kind.counts.idle_10m > 0) {
      refuse(now + refusal_lasts, running_jobs.at(entry));
      return true;
    }
    entry.after.passed_over[kind.id] = {.slot = tag_of(*roomiest), .cycles = cycles};
    return false;
  }

  void refuse(UnixTime until, Count running) const {
    entry.after.passed_over[kind.id] = {.refused_until = until, .running = running};
  }
};

std::vector<std::size_t> kinds_to_watch(std::span<const JobKind> kinds) {
  std::vector<std::size_t> order(kinds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) {
    return std::pair(kinds[i].counts.idle, kinds[i].counts.running);
  });
  order.resize(std::min(order.size(), most_kinds_watched));
  return order;
}

}  // namespace

std::vector<EntrySet> find_refusals(const View& view, const PoolPilots& pool_pilots,
                                    std::span<const JobKind> kinds, std::span<EntrySupply> entries,
                                    SlotMatcher& matcher) {
  std::vector<EntrySet> refusals(kinds.size(), EntrySet(entries.size()));
  for (const auto k : kinds_to_watch(kinds)) {
    const auto& kind = kinds[k];

    const bool learns = view.may_learn() && kind.counts.idle > 0;
    RunningJobs running(kind, pool_pilots);
    for_each_in(*kind.entries, [&](std::size_t i) {
      const Watch watch{kind, entries[i], running, view.input.now};
      refusals[k][i] = watch.still_refuses() || (learns && watch.begins_to_refuse(matcher));
    });
  }
  return refusals;
}

}  // namespace glidepath::demand::packing
