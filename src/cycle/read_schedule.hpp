#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "base/count.hpp"
#include "base/time.hpp"
#include "model/source.hpp"

namespace glidepath::cycle {

/// Chooses which source to read next, and for how long. Each is read once in a cycle. Collectors are read at
/// once, and schedds only so many at a time.
///
/// Schedds that hang must not use up all the places. So when many wait, each first gets a short timeout. One
/// that misses it counts as slow, and is read again with the whole of `query_timeout`, after the others.
///
/// Few schedds with long queues are read at a time, because a schedd's query worker spins for as long as its
/// condor_q is short of CPU.
class ReadSchedule {
 public:
  struct Capacity {
    std::size_t schedds;
    std::size_t long_queues;
    bool has_later_cycles;  // A command that runs one cycle cannot leave a slow schedd for later.
  };

  /// How a source's last read ended.
  struct LastRead {
    bool healthy = false;
    bool failed = false;  // Neither is set before the first answer.
    bool timed_out = false;
    Count jobs = 0;
    Instant retry_at{};
  };

  /// Gives nothing for a source that cannot be read now, such as a schedd with no address.
  using Lookup = std::function<std::optional<LastRead>(const SourceId&)>;

  struct Read {
    SourceId source;
    Duration timeout;
    Count id;
  };

  struct Due {
    std::vector<Read> reads;
    std::optional<Duration> ask_again_in;  // Then more may start, even if no read has ended.
  };

  enum class Outcome : std::uint8_t { answered, timed_out, failed };

  ReadSchedule(Capacity capacity, Lookup lookup) : capacity_(capacity), lookup_(std::move(lookup)) {}

  /// Returns the schedds that have waited a whole `query_timeout` for their second try. Their last answers
  /// must not stand any longer.
  std::vector<SourceId> begin_cycle(Instant now, Duration interval, Duration query_timeout);

  void enqueue_if_due(const SourceId& source);
  void clear_queues() { waiting_.clear(); }

  /// The reads to start now. `end_read` must follow for each.
  Due take_due(Instant now);

  /// Returns when the read began. Nothing if its outcome is to be passed over: its source was forgotten, or
  /// only a short try timed out.
  std::optional<Instant> end_read(const Read& read, Outcome outcome, Instant now);

  /// Whether the cycle should wait for an answer. It never waits for a source that is known to be slow.
  [[nodiscard]] bool awaits_answers() const;

  void forget(const SourceId& source);
  void forget_all();

 private:
  enum class Lane : std::uint8_t { collector, prompt, long_queue, slow };

  struct History {
    bool asked_this_cycle = false;
    Instant last_asked{};
    Duration last_took{};
    std::optional<Instant> missed_short_try;  // When that began, until the second try has ended.
  };

  struct Running {
    Count id;
    Lane lane;
    bool is_short_try;
    bool is_awaited;
  };

  /// Schedds that answered last time go first, then those that missed a short try, then the one asked longest
  /// ago.
  using Queue = std::set<std::tuple<bool, bool, Instant, SourceId>>;

  [[nodiscard]] std::optional<LastRead> if_due(const SourceId& source) const;
  [[nodiscard]] Lane lane_of(const SourceId& source, const LastRead& last) const;
  [[nodiscard]] std::size_t running_in(Lane lane) const;
  bool long_read_may_start(Instant now, Due& due);
  void start_first_of(Lane lane, bool short_try, Instant now, Due& due);

  Capacity capacity_;
  Lookup lookup_;
  Instant cycle_began_;
  Duration interval_{};
  Duration query_timeout_{};
  bool asked_to_be_called_again_ = false;  // In this cycle.
  Count last_id_ = 0;

  std::map<SourceId, History> history_;
  std::map<SourceId, Running> running_;
  std::map<Lane, Queue> waiting_;
};

}  // namespace glidepath::cycle
