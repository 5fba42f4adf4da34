#pragma once

#include <span>

#include "demand/packing/need.hpp"

/// The backstop for what a negotiator refuses on grounds of its own, such as a concurrency limit or a filter.
namespace glidepath::demand::packing {

/// Longer than a negotiator takes to come round. A slot that jobs pass over for this long stops counting.
constexpr Count cycles_to_discount_a_slot = 6;

/// Tells each free slot for how long it has been passed over, and puts those first.
void recall_slots_passed_over(EntrySupply& entry);
void remember_slots_passed_over(EntrySupply& entry);

/// Follows the kinds of job that pass over several slots of one entry. Such an entry gets only a probe for
/// them.
class Refusals {
 public:
  Refusals(std::span<EntrySupply> entries, const PoolPilots& pool_pilots, UnixTime now);

  /// A refusal ends with time, or as soon as one more of the jobs runs there.
  void recall(Need& need, PilotJudge& judge);
  void note(const Need& need, std::size_t entry);

 private:
  [[nodiscard]] Count running_at(const JobKind& kind, const EntrySupply& entry) const;

  std::span<EntrySupply> entries_;
  const PoolPilots& pool_pilots_;
  UnixTime now_;
  std::multimap<std::uint64_t, std::size_t> refusing_;  // Entries, by JobKind::id.
};

}  // namespace glidepath::demand::packing
