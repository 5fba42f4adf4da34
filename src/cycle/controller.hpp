#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "cycle/bookkeeper.hpp"
#include "cycle/carry_over.hpp"
#include "cycle/cycle.hpp"
#include "cycle/drains.hpp"
#include "cycle/event_log.hpp"
#include "cycle/operator_command.hpp"
#include "cycle/schedd_directory.hpp"
#include "cycle/state_writes.hpp"
#include "cycle/status.hpp"
#include "safety/gate.hpp"
#include "safety/second_writers.hpp"

namespace glidepath::cycle {

enum class Mode : std::uint8_t {
  serve,
  plan,   // One cycle that publishes and stores nothing.
  check,  // The same, and asks each Factory collector whether it would let us publish.
};

SourceId pool_source(const config::Config& config);

/// All that the supervisor knows, and what follows from it. It has no clock, touches no disk and sends no
/// message.
///
/// Each method that could close the gate checks for that, so a caller need only ask `must_revoke()`
/// afterwards.
class Controller {
 public:
  /// `seed` also tells this run from every other.
  Controller(Setup setup, Mode mode, std::uint64_t seed);

  /// Returns true if the sources or expressions changed, which voids every answer so far.
  bool reconfigure(Setup setup, Now now);

  // ---- What the sources say

  void record(const SourceId& source, Instant asked, SourceResult<safety::SourceReply> answer, Now now);
  void record_failure(const SourceId& source, Failure failure, Now now);
  void record_publish_result(const std::string& collector, PublishResult published, Instant asked,
                             Instant now);

  /// Failing to publish the monitoring ads is only a warning.
  void record_monitoring_result(const SourceResult<>& answer);

  void record_spent_file(const Path& path, const Result<SpentFigure>& figure) {
    bookkeeper_.note_spent_file(path, figure);
  }

  /// True once each time that the published removals stop being justified.
  bool must_revoke() { return std::exchange(must_revoke_, false); }

  // ---- Who leads

  /// `record_beat` must follow.
  Heartbeat next_beat(const std::string& collector, Now now);
  void record_beat(const std::string& collector, const Heartbeat& sent, Now began,
                   SourceResult<OtherHeartbeats> others, Now now);

  /// Ends each tenure that has run out.
  void review_lead(Now now);

  void resign(Now now);
  Result<std::string> hand_over(Now now);
  void share_stage(StageShare share) { stage_share_ = std::move(share); }

  /// Only with `ha`.
  Leadership& leadership() { return leadership_.value(); }

  [[nodiscard]] const Writer& writer() const { return writer_; }
  [[nodiscard]] bool has_second_writer_at(const std::string& collector) const {
    return second_writers_.has_any_at(collector);
  }

  /// The Factory collectors at which the requests are not ours to make.
  [[nodiscard]] std::set<std::string> followed() const;

  /// Whether the latest `observe` took us to lead elsewhere than we do.
  [[nodiscard]] bool lead_has_moved() const {
    return followed_when_observed_ && followed_when_observed_ != followed();
  }

  // ---- A cycle, in this order

  void begin_cycle(Now now);
  CycleInputPtr observe(Now now);
  [[nodiscard]] GroupMemory memory_of(const std::string& group) const;

  /// Takes one answer for each group, keeps what they learnt, and puts their proposals to the gate.
  DecisionsPtr decide(const CycleInputPtr& input, const std::vector<SourceResult<GroupPlanPtr>>& plans,
                      Now now);

  /// Call it once publishing has reported which requests were sent. It logs the cycle and returns it for the
  /// records, or null the second time.
  CyclePtr finish_cycle(Now now);

  // ---- The stored state

  /// The command takes effect when it has been stored, and `reply` is called then.
  void submit(OperatorCommand command, std::function<void(Result<std::string>)> reply, Now now);

  /// state.json is never written before it has been read.
  [[nodiscard]] bool state_is_loaded() const { return state_loaded_; }
  void record_load(SourceResult<State> loaded, Now now);

  /// What to write now, if anything. `record_write` must follow.
  std::optional<State> next_write();

  /// Returns true if the operators' orders may have changed.
  bool record_write(const SourceResult<>& outcome, Now now);
  void record_stalled_store(Duration waited, Now now);

  // ---- How things stand

  [[nodiscard]] const config::ConfigPtr& config() const { return setup_.config; }
  [[nodiscard]] const std::map<SourceId, safety::SourceStatus>& sources() const { return health_.sources(); }

  /// The latest cycle's, marked with what the latest publishes could not send.
  [[nodiscard]] const DecisionsPtr& decisions() const;

  /// Changes whenever a source may have come or gone, or a schedd has moved.
  [[nodiscard]] Count sources_revision() const { return sources_revision_; }

  [[nodiscard]] Count jobs_at(const std::string& schedd) const { return schedds_.jobs_at(schedd); }
  /// The job attributes that the START of any pilot reads, in the pool or as a template.
  [[nodiscard]] const AttributeNames& read_by_start() const { return read_by_start_; }
  [[nodiscard]] const ScheddAddress* address_of(const std::string& schedd) const {
    return schedds_.find(schedd);
  }

  Duration backoff(int failures_in_a_row) {
    return safety::backoff(failures_in_a_row, setup_.config->interval, random_);
  }

  /// The Factory collectors that a reload has dropped, until our requests there are proven gone.
  std::map<std::string, std::optional<Failure>>& withdrawing() { return withdrawing_; }

  [[nodiscard]] Status status(Now now) const;

 private:
  void update_health(const SourceId& source, Instant asked, SourceResult<safety::SourceReply> answer,
                     Now now);
  void note_read_by_start(AttributeNames in_the_pool);
  void update_schedds(const Pool& pool, Now now);
  void expect_sources();
  void review_gate(Now now);
  std::vector<Reason> doubts_of_sole_lead(Now now);
  [[nodiscard]] bool is_unsettled_leader(Now now) const;
  [[nodiscard]] Heartbeat describe_self(const std::string& collector, Now now) const;
  [[nodiscard]] Leadership::Describe self_at(Now now) const;
  [[nodiscard]] std::optional<Blindness> blindness(Now now) const;
  [[nodiscard]] bool lacks_balance() const;
  [[nodiscard]] std::optional<Bookkeeper::Peer> peer_for_ledger(const std::set<std::string>& followed,
                                                                Now now);
  void take_notes(const std::string& collector, Now now);
  void drop_drains();
  void adopt_ledger(const Decisions& decisions);
  void end_finished_drains(const Status& outcome);
  [[nodiscard]] const Failure* failure_of(const SourceId& source) const;
  [[nodiscard]] SkippedEntries skipped() const;   // The requests that the latest publishes could not make.
  [[nodiscard]] SkippedEntries not_sent() const;  // Those, and all at a collector that does not take them.
  [[nodiscard]] bool follows() const {
    return leadership_ && mode_ == Mode::serve && leadership_->leads() == 0;
  }
  [[nodiscard]] GroupPlanPtr last_plan_held(const std::string& group) const;

  Setup setup_;
  Mode mode_;
  std::mt19937_64 random_;

  State state_;
  AttributeNames read_by_start_;
  bool state_loaded_ = false;
  StateWrites writes_;
  Bookkeeper bookkeeper_{mode_ == Mode::serve};
  LedgerPtr ledger_in_writing_;

  safety::Health health_;
  Count sources_revision_ = 0;
  safety::Gate gate_;
  ScheddDirectory schedds_;

  Writer writer_;
  std::optional<Leadership> leadership_;
  CarryOver carry_over_{writer_};
  safety::SecondWriters second_writers_;
  std::vector<Reason> doubts_;  // Of rule R14, at the gate's latest review.
  std::optional<Instant> sole_since_;
  StageShare stage_share_;
  std::optional<std::set<std::string>> followed_when_observed_;

  Count cycle_ = 0;
  Now cycle_began_;
  std::optional<Instant> history_counted_at_;  // The beginning of the last cycle that added any.
  std::optional<Cycle> unfinished_;
  CycleInputPtr input_;
  DecisionsPtr decided_;
  mutable DecisionsPtr marked_;  // What `decisions()` gives. Null until it is next asked.
  bool revoked_ = false;
  bool must_revoke_ = false;

  std::map<std::string, std::shared_ptr<const PublishResult>> publish_results_;
  std::map<std::string, std::optional<Failure>> withdrawing_;
  std::optional<Warning> monitoring_warning_;
  DrainWatch drain_watch_;
  EventLog event_log_;
};

}  // namespace glidepath::cycle
