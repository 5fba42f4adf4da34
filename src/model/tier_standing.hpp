#pragma once

#include <optional>
#include <string>

#include "base/count.hpp"
#include "base/enum.hpp"
#include "config/tiers.hpp"

namespace glidepath {

/// Only an `open` budget lets pilots be asked for.
NAMED_ENUM(BudgetState, open,
           exhausted,              // What is left pays for no further pilot, and none is asked for.
           not_begun,              // Before `from`.
           ended,                  // After `until`.
           ledger_lost,            // What the period has cost is unknown.
           peer_unheard,           // The other instance may have spent while we could not watch.
           spent_file_stale,       // Too old, or dated before the period or in the future.
           spent_file_unreadable,  // Missing, not read yet, or with no figure in it.
           not_stored)             // The ledger cannot be read or written.

/// What a provider says has been spent in the period.
struct SpentFigure {
  double spent = 0;
  UnixTime as_of = 0;

  bool operator==(const SpentFigure&) const = default;
};

/// Amounts are in the units of the tier's `price`.
struct BudgetStanding {
  BudgetState state = BudgetState::open;
  std::string detail{};  // Empty while it is open. It does not name the tier.
  std::string remedy{};

  double amount = 0;
  config::Period period{};
  double spent = 0;              // A lower bound if `left` is unknown.
  double committed = 0;          // The most that the pilots running, queued or asked for can still cost.
  std::optional<double> left{};  // Never below 0. Unknown without the ledger or a fresh spent_file.
  std::optional<UnixTime> counted_since{};  // If the ledger began to count within the period.
  std::optional<SpentFigure> provider{};    // From the spent_file, even if it is stale.
  std::optional<double> burn_rate{};        // For each hour of the last day. Unknown in the first hour.
  std::optional<UnixTime> runs_out_at{};    // At that rate. Nothing if it outlasts the period, or is unknown.

  /// Whether the operator must act before it can open again.
  [[nodiscard]] bool is_faulty() const { return state >= BudgetState::ledger_lost; }
};

/// How a tier stands once a cycle's requests are counted.
struct TierStanding {
  std::string name;
  Count entries = 0;
  Count rows = 0;  // One for each group at each entry.

  // A pilot whose cores are unknown is in none of these.
  double running_cores = 0;
  double queued_cores = 0;
  double cores = 0;             // Running, queued, held or asked for: what `max_cores` limits.
  bool cores_are_exact = true;  // False if a pilot's cores, or a Factory's count, are unknown.
  std::optional<Count> max_cores{};

  std::optional<BudgetStanding> budget{};
};

}  // namespace glidepath
