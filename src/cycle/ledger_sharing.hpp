#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cycle/peer_watch.hpp"
#include "model/decision.hpp"
#include "model/ledger.hpp"

namespace glidepath::cycle {

/// What one instance's heartbeats tell the other of its ledger.
struct SharedLedger {
  Ledger ledger{};
  bool has_lines = true;  // False if they took too much room.
};

/// Such a ledger, as the other instance's heartbeat brought it.
struct HeardLedger {
  SharedLedger shared;
  Writer writer;
  Instant heard_at;
  bool is_fresh = false;  // We saw it arrive. Otherwise it may be of any age.
};

/// Keeps the ledgers of two instances in step. docs/reference/budgets.md has the rules.
///
/// Only one asks in a tier at a time, and only while it has missed nothing. So the other can copy its
/// account whole, and no charge is added twice. Each ledger names the latest cycle that it has heard of the
/// other's, which tells without a clock whether it knows all that the other has done.
class LedgerSharing {
 public:
  explicit LedgerSharing(Writer writer) : writer_(std::move(writer)) {}

  void hear(HeardLedger heard);

  /// Brings `spending`, which has advanced from `before`, up to what the heartbeats say. `restated` has the
  /// tiers that have just taken in an operator's figure.
  void update(Spending& spending, const Ledger* before, const std::set<std::string>& restated,
              const config::Config& config, const PeerView& view, Instant now);

  /// Notes where each tier has entries.
  void note_decisions(const Decisions& decisions, const Snapshot& snapshot);
  void note_stored(const Ledger& written);

  [[nodiscard]] SharedLedger to_share(const Ledger& ledger, const config::Config& config) const;

 private:
  /// What one tier needs only within a run.
  struct InRun {
    Count asked_in = 0;    // The last of our cycles that asked for pilots,
    Count doubted_in = 0;  // and the last that found a new doubt of the balance.
    bool is_stored_as_sole = true;
    std::map<std::string, bool> has_entries{};  // By collector, as the latest cycle saw it.
  };

  void take_in(const HeardLedger& heard, Spending& spending, const config::Config& config, Instant now);

  Writer writer_;
  std::map<Writer, HeardLedger> heard_;  // Since the last cycle.
  std::map<std::string, InRun> tiers_;
};

/// Notes an operator's figure in what an account shares, so that it outranks all that the other has.
void rank_statement(Sharing& sharing, const SpentFigure& figure);

/// In place of `update`, for a service without `ha`, and for a dry run, which shows what a leader would ask.
void go_without_peer(Ledger& ledger, const config::Config& config);

}  // namespace glidepath::cycle
