#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "cycle/ledger_sharing.hpp"
#include "model/decision.hpp"
#include "model/ledger.hpp"

namespace glidepath::cycle {

/// Keeps the ledger from cycle to cycle. It reads no clock and no file.
///
/// A cycle puts `observe`'s answer into its snapshot, decides, and calls `adopt`. Then `ledger()` is to be
/// written, and given to `stored` once it has been.
class Bookkeeper {
 public:
  /// What a start finds in the state folder.
  struct Found {
    LedgerPtr ledger{};
    std::optional<Count> serial{};  // Of the ledger that was stored with the state.
    bool has_run_before = false;    // By the state.
  };

  /// What a service with `ha` knows of the other instance.
  struct Peer {
    LedgerSharing& sharing;
    PeerView view;
  };

  /// One that does not write ahead lets requests go out at once, for a run that sends none.
  explicit Bookkeeper(bool writes_ahead = true) : writes_ahead_(writes_ahead) {}

  /// Until then no budget allows a pilot.
  void loaded(const Found& found);

  void note_spent_file(const Path& path, const Result<SpentFigure>& figure);

  /// An operator says what the tier's period has cost. The next `observe` takes it in, and only once.
  void state_spent(const std::string& tier, const SpentFigure& figure) { stated_[tier] = figure; }

  /// Charges the time since the last call, and takes in the Factories' counts. Null if there never was a
  /// tier.
  std::shared_ptr<const Spending> observe(const config::Config& config, const Snapshot& snapshot, Now now,
                                          const std::optional<Peer>& peer = std::nullopt);

  /// Takes over the requests that were decided from the latest `observe`.
  void adopt(const Decisions& decisions);

  /// As the latest cycle left it. Null while there is nothing to write.
  [[nodiscard]] const LedgerPtr& ledger() const { return to_store_; }

  void stored(const Ledger& written);

 private:
  std::set<std::string> restate_accounts(Ledger& ledger) const;
  void note_losses(const config::Config& config, const Snapshot& snapshot, Spending& spending);
  void note_what_is_stored(const FactoryDelays& delays, Spending& spending) const;

  bool writes_ahead_;
  bool is_loaded_ = false;
  bool is_lost_ = false;  // These two hold only until the first cycle has noted them.
  bool is_first_start_ = false;
  LedgerPtr ledger_;
  LedgerPtr to_store_;
  Count serial_ = 0;
  std::optional<Instant> observed_at_;
  std::map<std::string, SpentFile> spent_files_;
  std::map<std::string, SpentFigure> stated_;

  // Times are in `Ledger::counted`.
  std::map<GroupEntry, Count> stored_asks_;
  double stored_at_ = 0;
  std::optional<double> unstored_since_;
};

}  // namespace glidepath::cycle
