#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/ledger_line.hpp"
#include "model/tier_standing.hpp"

namespace glidepath {

/// What an account needs under `ha`. Spans and `asked_at` are in the seconds of `Ledger::counted`.
struct Sharing {
  // These go with the charges from one instance to the other.
  std::string origin{};    // The run that opened the account.
  Count statement = 0;     // Rises with each `glidepath budget`, on either instance.
  bool has_asked = false;  // Either has asked for pilots under it.

  // These are of this instance.
  double unwatched = 0;                  // For how long the other may have been asking without our knowing.
  std::optional<UnixTime> unheard_at{};  // That lasted too long, so what was spent until then is unknown.
  bool is_sole = false;                  // The other has been silent for so long that it cannot spend.
  std::optional<double> asked_at{};
  std::set<std::string> not_at{};  // The collectors at which the tier has no entry.
  bool leads = false;              // Only we can be asking in the tier.
  std::string contested_at{};      // A collector at which the other may be asking, so that we may not.
};

/// What one tier's pilots have cost.
struct Account {
  /// The charges of an hour or, once they are old, of a day or more.
  struct Bucket {
    UnixTime time = 0;  // Of the last, so that a period which begins among them counts them all.
    double amount = 0;
  };

  std::string entries{};  // The tier's expression, by which it is known after a change of its name.
  UnixTime since = 0;
  std::optional<UnixTime> lost_at{};    // What was spent before then is unknown.
  std::optional<SpentFigure> stated{};  // By `glidepath budget`. It stands for all earlier charges.
  std::vector<Bucket> buckets{};        // The oldest first.
  std::optional<Sharing> sharing{};

  /// No bucket gets charges from both sides of `boundary`, or of the beginning of a recent month.
  void charge(UnixTime time, double amount, UnixTime boundary);

  [[nodiscard]] double charged_since(UnixTime time) const;

  /// In the period that began then, with an operator's figure for it.
  [[nodiscard]] double spent_since(UnixTime begin) const;
};

/// One cycle of the other instance's ledger.
struct LedgerStamp {
  std::string writer;
  Count serial = 0;
};

/// A Factory collector's clock, which is a second opinion on ours.
struct CollectorClock {
  UnixTime heard = 0;  // Its latest LastHeardFrom.
  double time = 0;     // That, and the time that has passed since.
};

/// What the tiers have spent and committed.
struct Ledger {
  static constexpr int format = 1;

  Count serial = 0;    // Rises with each cycle.
  UnixTime time = 0;   // By our wall clock, which measures only the time between two runs.
  double counted = 0;  // All seconds that it has seen pass.
  std::map<GroupEntry, LedgerLine> lines{};
  std::map<std::string, Account> accounts{};       // By the tier's name.
  std::map<std::string, CollectorClock> clocks{};  // By collector, like the next.
  std::set<std::string>
      unchecked{};                   // After a start with no state: yet to show that we have no pilots there.
  std::vector<LedgerStamp> heard{};  // The latest of each of the other instance's last runs.
};
using LedgerPtr = std::shared_ptr<const Ledger>;

/// A spent_file's figure, or why it has none.
struct SpentFile {
  std::optional<SpentFigure> figure{};
  std::string error{};
};

/// What one cycle knows of spending before it plans.
struct Spending {
  Ledger ledger{};  // Brought up to this cycle.

  // Among our clock and those of the Factory collectors that answer.
  UnixTime earliest = 0;
  UnixTime latest = 0;

  std::map<std::string, SpentFile> spent_files{};  // By path.
  std::string not_stored{};                        // Why the ledger would not outlive a kill.

  /// Whether a request under a budget may have no higher maximum than the stored ledger has reserved.
  bool writes_ahead = false;
  std::map<GroupEntry, Count> stored_asks{};
};

}  // namespace glidepath
