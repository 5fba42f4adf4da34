#pragma once

#include <span>

#include "demand/limit_checks.hpp"
#include "demand/packing/need.hpp"

namespace glidepath::demand::packing {

/// The operator's limits and the Factory's, counted in pilots.
class Limits {
 public:
  /// Sets how many pilots each entry may get. Only each `total` of `pilots` is read.
  Limits(const View& view, std::span<EntrySupply> entries, const PoolTotals& pilots);

  /// An idle limit stops only those jobs that could use the idle slots. Takes such entries from their
  /// prospects.
  void apply_to(Need& need, PilotJudge& judge);

  /// For new pilots at all entries together: the group's, and what it shares with other groups.
  [[nodiscard]] Count room() const;
  [[nodiscard]] Count shared_room() const;

  [[nodiscard]] Headroom headroom() const;
  [[nodiscard]] Headroom headroom_at(std::size_t entry) const;

  /// With the fewest idle pilots that any need has found, since that need decides whether a limit acts.
  [[nodiscard]] std::array<LimitCheck, 8> checks_at(std::size_t entry) const;

 private:
  struct IdlePilots {
    Count at_entry = 0;
    Count in_all = 0;
  };

  [[nodiscard]] std::array<LimitCheck, 8> checks_with(std::size_t entry, IdlePilots idle) const;
  [[nodiscard]] bool stop(std::size_t entry, IdlePilots idle) const;

  const PlanInput& input_;
  std::span<EntrySupply> entries_;
  PoolTotals pilots_;
  std::vector<std::optional<IdlePilots>> fewest_idle_;
  std::set<const Prospects*> without_idle_pilots_;
};

}  // namespace glidepath::demand::packing
