#pragma once

#include "actors/supervision.hpp"
#include "cycle/read_schedule.hpp"

namespace glidepath::actors {

/// Asks the sources' actors for the reads that cycle::ReadSchedule chooses, and records their answers.
class Reads {
 public:
  explicit Reads(Supervision& supervision);

  void begin_cycle();

  /// Looks at every source, so it is for when many may have become due.
  void find_due();
  void enqueue_if_due(const SourceId& source) { schedule_.enqueue_if_due(source); }
  void start_due();
  [[nodiscard]] bool awaited() const { return schedule_.awaits_answers(); }

  /// The answers that are on their way are passed over.
  void forget(const SourceId& source);
  void forget_all() { schedule_.forget_all(); }

 private:
  using Schedule = cycle::ReadSchedule;

  [[nodiscard]] std::optional<Schedule::LastRead> last_read_of(const SourceId& source) const;
  void on_answer(const Schedule::Read& read, SourceResult<safety::SourceReply> answer);

  Supervision& supervision_;
  Schedule schedule_;
};

}  // namespace glidepath::actors
