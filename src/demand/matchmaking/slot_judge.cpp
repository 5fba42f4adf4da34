#include "demand/matchmaking/slot_judge.hpp"

#include <ranges>

#include "model/slot_ad.hpp"

namespace glidepath::demand {
namespace {

/// Every startd publishes Requirements. An ad without any does not say all that its slot has.
bool is_whole(const RawAd& slot) { return slot.find("Requirements") != nullptr; }

}  // namespace

SlotJudge::SlotJudge(const config::Sizing& sizing, std::map<std::string_view, FreeSlots>& slots,
                     UnixTime now) {
  if (sizing.slot_match.text() != "true") slot_match_ = sizing.slot_match.at(now);
  if (!sizing.evaluates_requirements()) return;
  std::vector<Matchmaker::Slot> ads;
  for (auto& of_entry : slots | std::views::values) {
    for (auto& slot : of_entry.all()) {
      slot.number = ads.size();
      if (const auto& ad = slot.detail->ad) ads.push_back({ad.get(), !is_whole(*ad) || is_unreadable(*ad)});
    }
  }
  matchmaker_.emplace(ads, now);
}

Answer SlotJudge::judge(const JobKind& kind, const FreeSlot& slot) {
  // Only so many ads are read in a cycle. Until its turn comes, a slot goes by its size.
  const auto& ad = slot.detail->ad;
  auto answer = matchmaker_ && ad ? matchmaker_->judge(kind.written, slot.number) : Answer::yes;
  if (answer == Answer::unknown && !is_whole(*ad)) answer = Answer::yes;
  return answer == Answer::no || !passes_slot_match(kind, slot) ? Answer::no : answer;
}

bool SlotJudge::passes_slot_match(const JobKind& kind, const FreeSlot& slot) {
  if (!slot_match_) return true;
  const auto operand = [&](const Ad& ad) { return operands_.try_emplace(&ad, ad).first->second; };
  return matcher_.test(*slot_match_, operand(kind.for_slot_match), operand(slot.detail->attributes)) ==
         Verdict::yes;
}

}  // namespace glidepath::demand
