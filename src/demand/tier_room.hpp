#pragma once

#include <span>
#include <string>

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

  /// `rows` are all that the tier has in this cycle, also those of blind groups.
  TierRoom(const config::Config& config, std::size_t tier, const Snapshot& snapshot, UnixTime now,
           std::span<const Row> rows);

  /// Lets the row's request ask for one more pilot, if that fits. A row that has taken n may ask for pilots
  /// with a maximum of `present` + n, and one that has taken none may not ask for any.
  bool take_one(std::size_t row);

  /// No fewer than `take_one` would grant the row, if no other took any.
  [[nodiscard]] Count most_for(std::size_t row) const;

  /// Why `take_one` would now fail, such as "the budget of tier cloud has no room for another pilot". Empty
  /// if it would not.
  [[nodiscard]] std::string why_no_more(std::size_t row) const;

  /// The highest maximum with which the row may ask for pilots in this very cycle. Under a budget, that is
  /// what the stored ledger already commits.
  [[nodiscard]] Count stored_max(std::size_t row) const;
};

}  // namespace glidepath::demand
