#pragma once

#include <map>
#include <span>

#include "demand/matchmaking/matchmaker.hpp"
#include "model/entry_set.hpp"
#include "model/factory.hpp"

namespace glidepath::demand {

/// Changes with anything in the entry's ad, or in our `attrs` and `start`, that could change its pilots.
Count hash_of_settings(const Ad& entry, const config::PilotSettings& ours);

/// What each entry's ad, and our `attrs` and `start`, say of a pilot's slot there before any has been seen.
class StatedSlots {
 public:
  /// A Factory publishes most attributes as strings, whatever their type in the slot. So an entry has two
  /// ads: one takes "True" and "8" as strings, and the other as values. Only a no from both is a no.
  using Readings = std::array<RawAdPtr, 2>;

  /// The last cycle's ads, by `hash_of_settings`. It saves work, and never changes an answer.
  using Cache = std::map<Count, Readings>;

  /// One bit for each entry.
  struct Answers {
    EntrySet no, yes, less_likely;
  };

  StatedSlots(const config::Group& group, std::span<const EntryPtr> entries, UnixTime now,
              const Cache& earlier = {});

  [[nodiscard]] const Cache& cache() const { return ads_; }
  [[nodiscard]] Count settings_of(std::size_t entry) const { return settings_[entry]; }
  const Answers& judge(const WrittenJob& job);
  std::optional<std::string_view> failing_clause(const WrittenJob& job, std::size_t entry);
  std::vector<Matchmaker::FailedClause> failing_clauses(const WrittenJob& job, std::size_t entry);

 private:
  std::vector<Count> settings_;
  Cache ads_;
  std::optional<Matchmaker> matchmaker_;
  std::map<const Matchmaker::Answers*, Answers> answers_;
};

}  // namespace glidepath::demand
