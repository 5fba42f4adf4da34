#pragma once

#include "demand/matchmaking/slot_judge.hpp"
#include "demand/packing/refusals.hpp"

namespace glidepath::demand::packing {

/// Places jobs in the free slots that accept them.
class SlotFiller {
 public:
  SlotFiller(std::span<EntrySupply> entries, SlotJudge judge, Refusals& refusals, std::size_t first_rank)
      : entries_(entries), judge_(std::move(judge)), refusals_(refusals), first_rank_(first_rank) {}

  /// Returns how many it placed.
  Count place_waiting(Need& need) { return place(need, &Need::waiting); }
  void place_expected(Need& need) { place(need, &Need::expected); }

 private:
  Count place(Need& need, double Need::* jobs);
  Count place_at(std::size_t entry, Need& need, double Need::* jobs);

  std::span<EntrySupply> entries_;
  SlotJudge judge_;
  Refusals& refusals_;
  std::size_t first_rank_;
  Count further_tries_ = 200'000;  // For all kinds together.
};

}  // namespace glidepath::demand::packing
