#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cycle/cycle.hpp"
#include "cycle/notes.hpp"
#include "cycle/peer_watch.hpp"
#include "cycle/saved_state.hpp"
#include "cycle/state_writes.hpp"

namespace glidepath::cycle {

/// Writes the notes in our heartbeats, and takes what the other instance's say into our state.
class CarryOver {
 public:
  explicit CarryOver(Writer writer) : ledger_(std::move(writer)) {}

  /// Takes the reply to a proven beat.
  void on_beat(const std::string& collector, const safety::Election& election, const config::Config& config,
               Now now);

  /// Returns true if the known schedds have changed.
  bool take_schedds(safety::KnownSchedds& known, const config::Config& config);

  /// The change to the stored downtimes that is due, if any.
  std::optional<StateWrites::Change> change_of_downtimes(const State& state, const config::Config& config,
                                                         Now now);

  /// Corrects the ids of requests that were encoded for this collector, and sent unless it is `followed`.
  void note_encoded(const std::string& collector, bool followed, KnownIds& encoded, const KnownIds& known);

  /// Where the other instance makes the requests, a cycle remembers those and not its own.
  void follow_requests(const CycleInput& input, State& state) const;

  /// Whether that election shows that the other instance has led since we last did.
  [[nodiscard]] bool peer_has_led(const safety::Election& election, const config::Ha& ha) const;

  [[nodiscard]] const PeerWatch& watch() const { return watch_; }
  LedgerSharing& ledger() { return ledger_; }

  /// The next `write_notes` is to look for changes.
  void state_has_changed() { is_outdated_ = true; }
  void write_notes(const State& state, const LedgerPtr& ledger, const std::set<std::string>& followed,
                   const config::Config& config, Now now);
  [[nodiscard]] const std::string& notes() const { return text_; }

 private:
  struct PeerRun {
    Count number = 0;  // Of its latest notes.
    bool has_led = false;
  };

  struct HeardDowntimes {
    SharedDowntimes shared;
    std::optional<Seconds> clock_lead;
  };

  void hear(const Writer& writer, Notes notes, bool is_fresh, Now now);

  PeerWatch watch_;
  LedgerSharing ledger_;

  // What the other instance has said.
  std::map<std::string, std::set<std::uint64_t>> digests_;  // Of the notes that each collector last showed.
  std::map<Writer, PeerRun> runs_;
  std::map<Writer, HeardDowntimes> downtimes_;  // Until our state has them.
  Instant next_try_of_downtimes_;
  std::map<std::string, Seconds> schedds_;  // Each that it has ever named, as it last did.
  std::set<std::string> new_schedds_;
  SharedIds ids_;
  std::set<std::string> inherited_;  // The collectors at which the requests are not yet ours.

  // What we say.
  bool has_led_ = false;
  bool is_outdated_ = true;
  Count number_ = 0;
  std::string text_;
  std::vector<std::string> left_out_;
};

}  // namespace glidepath::cycle
