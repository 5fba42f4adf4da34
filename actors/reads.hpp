#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "actors/supervision.hpp"

namespace glidepath::actors {

/// Asks each source once in a cycle, and only so many schedds at a time.
///
/// When schedds must wait for a place, silent ones must not use them all up. So each is first given only a
/// few times as long as it took before. One that needs longer is read again in full, after the others.
///
/// Long queues take turns, because a schedd's query worker spins for as long as its reader is short of CPU.
class Reads {
 public:
  explicit Reads(Supervision& supervision) : supervision_(supervision) {}

  void begin_cycle();

  /// Looks at every source, so it is for when many may have become due.
  void find_due();
  void enqueue_if_due(const SourceId& source);

  /// Starts as many of those as there are places for.
  void start_due();

  /// Whether the cycle should wait for an answer. It never waits for a source that is known to be slow.
  [[nodiscard]] bool awaited() const {
    return !awaited_.empty() || !prompt_queue_.empty() || !long_queue_.empty();
  }

  /// The answers that are on their way are passed over.
  void forget(const SourceId& source);
  void forget_all();

 private:
  struct Source {
    std::optional<Count> reading;
    bool asked_this_cycle = false;
    Instant last_asked{};
    Duration last_took{};              // To answer.
    std::optional<Instant> cut_short;  // When its short first try began, if that was not enough.
  };

  /// First those that answered last time, then those cut short, and among equals the one asked longest ago.
  using Queue = std::set<std::tuple<bool, bool, Instant, SourceId>>;

  [[nodiscard]] bool is_due(const SourceId& source) const;
  [[nodiscard]] bool is_slow(const SourceId& source) const;
  [[nodiscard]] bool is_long(const SourceId& source) const;
  bool long_read_may_start();
  void start_first_of(Queue& queue, bool in_a_hurry);
  void read(const SourceId& source, Duration timeout);
  void on_answer(const SourceId& source, bool was_short, SourceResult<safety::SourceReply> answer);

  Supervision& supervision_;
  std::map<SourceId, Source> sources_;
  Instant cycle_began_;
  bool end_of_turns_is_timed_ = false;
  Count last_reading_ = 0;

  std::set<SourceId> due_collectors_;
  Queue prompt_queue_;  // Schedds that are due, and wait for a place.
  Queue long_queue_;    // Likewise, with many jobs.
  Queue slow_queue_;
  std::set<SourceId> schedds_being_read_;
  std::set<SourceId> long_being_read_;
  std::set<SourceId> slow_being_read_;
  std::set<SourceId> awaited_;  // Being read for this cycle, and not known to be slow.
};

}  // namespace glidepath::actors
