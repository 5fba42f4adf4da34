#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "demand/free_slots.hpp"
#include "demand/matchmaking/matchmaker.hpp"

namespace glidepath::demand {

/// Says whether a free slot and a job accept each other: by their Requirements, and by `slot_match`.
class SlotJudge {
 public:
  /// Gives each slot its `number`.
  SlotJudge(const config::Sizing& sizing, std::map<std::string_view, FreeSlots>& slots, UnixTime now);

  Answer judge(const JobKind& kind, const FreeSlot& slot);

 private:
  bool passes_slot_match(const JobKind& kind, const FreeSlot& slot);

  std::optional<Matchmaker> matchmaker_;
  std::optional<Expression> slot_match_;
  Matcher matcher_;
  boost::unordered_flat_map<const Ad*, Operand> operands_;
};

}  // namespace glidepath::demand
