#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/ledger.hpp"
#include "model/plan.hpp"

namespace glidepath::demand {

/// What one tier's `max_cores` and budget leave for the requests of one cycle, over all groups and Factories.
class TierRoom {
 public:
  /// One group at one of the tier's entries. A row is known by its place among those given.
  struct Row {
    const config::Group* group;
    const EntryPlan* plan;  // Has a `tier`.
    Count present = 0;      // The pilots that its maximum must allow for before any new one.
  };

  /// The ledger's lines that are not among `rows` count too.
  TierRoom(const config::Config& config, std::size_t tier, const Snapshot& snapshot, UnixTime now,
           std::span<const Row> rows);

  /// Lets the row's request ask for one more pilot, if that fits. A row that has taken n may ask for pilots
  /// with a maximum of `present` + n, and one that has taken none may not ask for any.
  bool take_one(std::size_t row);

  /// No fewer than `take_one` would grant the row, if no other took any.
  [[nodiscard]] Count most_for(std::size_t row) const;

  /// The pilots that the row could have if the tier had no other.
  [[nodiscard]] Count most_if_alone(std::size_t row) const;

  /// Why `take_one` would now fail, such as "the budget of tier cloud has no room for another pilot". Empty
  /// if it would not.
  [[nodiscard]] std::string why_no_more(std::size_t row) const;

  /// Lets the row ask with this maximum, or else with the highest that fits. Returns that, or 0 for none.
  Count take_up_to(std::size_t row, Count max);

  /// With what has been taken so far, like the next.
  [[nodiscard]] const LedgerLine& line_of(std::size_t row) const { return rows_[row].line; }
  [[nodiscard]] TierStanding standing() const;

 private:
  struct Booking {
    LedgerLine line;
    const EntryPlan* plan;
    Count present;

    /// The pool may show pilots at a Factory that gives no count.
    [[nodiscard]] Count seats() const { return std::max(line.seats(), present); }
    [[nodiscard]] Count next_max() const { return std::max(line.asked, present) + 1; }
  };

  void add_to_totals(const Booking& booking, double sign);
  [[nodiscard]] double unspent() const;
  [[nodiscard]] bool may_ask(const Booking& booking) const;
  [[nodiscard]] Count highest_by_cores(const Booking& booking) const;
  [[nodiscard]] Count highest_by_budget(const Booking& booking) const;
  [[nodiscard]] Count highest_max(const Booking& booking) const;
  [[nodiscard]] bool is_exhausted() const;

  const config::Tier* tier_;
  UnixTime now_;
  FactoryDelays delays_;
  std::optional<BudgetStanding> budget_;
  std::string contested_at_;  // See Sharing.
  std::vector<Booking> rows_;
  std::vector<Booking> without_row_;  // The entry has gone, its Factory fails, or the group was removed.
  double cores_ = 0;
  double committed_ = 0;
};

}  // namespace glidepath::demand
