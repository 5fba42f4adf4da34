#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "safety/gate.hpp"
#include "safety/standby.hpp"
#include "service/cycle.hpp"
#include "service/instruction.hpp"
#include "service/narrator.hpp"
#include "service/report.hpp"
#include "service/store.hpp"

namespace glidepath::service {

enum class Mode : std::uint8_t {
  serve,
  plan,   // One cycle that publishes and stores nothing.
  check,  // The same, and asks each Factory collector whether it would let us publish.
};

safety::SourceId pool_source(const config::Config& config);

/// All that the supervisor knows, and what follows from it. It has no clock and sends no message.
///
/// Every change passes the gate's watch, so a caller need only ask `must_revoke()` afterwards.
class Ledger {
 public:
  Ledger(Setup setup, Mode mode, Store& store, std::uint64_t seed);

  /// Returns true if the sources or expressions changed, which voids every answer so far.
  bool reconfigure(Setup setup, Now now);

  void begin_cycle(Now now);
  void record(const safety::SourceId& source, Instant asked, Answer<safety::Snapshot> answer, Now now);
  void record_receipt(const std::string& collector, Receipt receipt);

  /// Failing to publish the monitoring ads is only a warning.
  void record_announcement(const Answer<>& answer);

  /// True once for each time that standing removals have lost their ground.
  bool must_revoke() { return std::exchange(must_revoke_, false); }

  [[nodiscard]] ObservationPtr observe(Now now) const;
  [[nodiscard]] demand::GroupMemory memory_of(const std::string& group) const;

  /// Takes one answer for each group, stores what they learnt, and puts their proposals to the gate.
  CyclePtr decide(const ObservationPtr& observation, const std::vector<Answer<demand::GroupPlanPtr>>& plans,
                  Now now);

  /// Takes effect only if it could be stored.
  Result<std::string> obey(const Instruction& instruction, Now now);

  [[nodiscard]] const config::ConfigPtr& config() const { return setup_.config; }
  [[nodiscard]] const std::map<safety::SourceId, safety::Standing>& sources() const {
    return health_.sources();
  }
  [[nodiscard]] bool asleep() const { return setup_.config->standby && !standby_active_; }

  /// Null until the pool collector has listed the schedd, and while it does not.
  [[nodiscard]] const ScheddAddress* address_of(const std::string& schedd) const;

  Duration backoff(int failures_in_a_row) {
    return safety::backoff(failures_in_a_row, setup_.config->interval, random_);
  }
  [[nodiscard]] Report report(Now now) const;

 private:
  void note(const safety::SourceId& source, Instant asked, Answer<safety::Snapshot> answer, Now now);
  void take_roll(const Pool& pool, Now now);
  void expect_sources();
  void review(Now now);
  void load_state(Now now);
  void save_state(Now now);
  void update_role(Now now);
  [[nodiscard]] demand::GroupPlanPtr last_plan_held(const std::string& group) const;
  [[nodiscard]] std::vector<std::string> warnings() const;

  Setup setup_;
  Mode mode_;
  Store& store_;
  std::mt19937_64 random_;

  State state_;
  bool state_loaded_ = false;  // Until then the file is never written.
  safety::Health health_;
  safety::Gate gate_;
  safety::StandbyWatch standby_;
  bool standby_active_ = false;
  std::map<std::string, ScheddAddress> addresses_;

  Count cycle_ = 0;
  wire::DecisionsPtr decisions_;
  bool revoked_ = false;
  bool must_revoke_ = false;
  std::map<std::string, std::shared_ptr<const Receipt>> receipts_;
  std::optional<std::string> monitoring_warning_;
  Narrator narrator_;
};

}  // namespace glidepath::service
