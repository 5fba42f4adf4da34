#pragma once

#include <map>
#include <set>
#include <string>

#include "actors/supervision.hpp"

namespace glidepath::actors {

/// All that the supervisor has written to collectors. A revocation or a withdrawal is tried until it is
/// proven.
class Writes {
 public:
  explicit Writes(Supervision& supervision) : supervision_(supervision) {}

  void publish(const cycle::CycleInputPtr& input, const DecisionsPtr& decisions,
               const CommandResults& commands);
  void publish_monitoring(const cycle::CycleInputPtr& input, const DecisionsPtr& decisions,
                          Duration cycle_time);

  /// Whether a publish of the latest cycle has yet to answer.
  [[nodiscard]] bool publishing() const { return *unanswered_ > 0; }

  void revoke_all();

  /// `then` is called when the first attempt has ended.
  void revoke(const std::string& collector, std::function<void()> then = [] {});

  void set_tenure(const std::string& collector, const std::optional<Tenure>& tenure);
  [[nodiscard]] std::optional<Tenure> tenure_at(const std::string& collector) const;  // As last set.

  /// Revokes at each Factory that is new to us: a predecessor may have left a removal there.
  void meet_new_factories();

  /// To be called while the old configuration can still say how to reach each Factory, and which ads are
  /// ours.
  void prepare_for(const config::Config& next);

  /// Withdraws everything that no second writer carries on with, within the few seconds that a stop has.
  void withdraw_all();

  /// The same in steps, for `Leading`. With no `marks`, only the removals go. `then` follows any outcome.
  void begin_stop(bool withdraws_monitoring_ads);
  void withdraw(
      const std::string& collector, std::vector<std::string> marks, std::function<void()> then = [] {});
  [[nodiscard]] bool is_stopping() const { return stop_by_.has_value(); }
  [[nodiscard]] Duration time_left_to_stop() const;

  void retry(const std::string& collector);

  /// A publisher that crashed may have been halfway through a write.
  void on_loss(const SourceId& publisher, const Failure& failure);

 private:
  void publish_to(const std::string& collector, Publish request);
  void try_to_withdraw(const std::string& collector);
  void on_withdrawn(const std::string& collector, const SourceResult<>& answer);
  void retry_later(const std::string& collector);
  void send_monitoring(PublishMonitoring request);

  /// Publishers are started when they are needed, so no backoff stands before a revocation.
  template <class T, class Request>
  void ask(const std::string& collector, Request request, Duration timeout,
           std::function<void(SourceResult<T>)> on_answer);

  struct Leaving {
    config::ConfigPtr config;  // The last one that had the Factory.
    std::vector<std::string> marks;
    std::function<void()> then = [] {};
  };

  struct Retry {
    int failures_in_a_row = 0;
    bool scheduled = false;
  };

  Supervision& supervision_;
  std::set<std::string> met_;
  std::map<std::string, Leaving> leaving_;
  std::map<std::string, Tenure> tenures_;
  std::map<std::string, Retry> retries_;
  std::shared_ptr<Count> unanswered_ = std::make_shared<Count>();
  Count reloads_ = 0;  // Of those that changed a query. A publish from before one proves nothing now.
  bool publishing_monitoring_ = false;
  std::optional<Instant> stop_by_;
};

}  // namespace glidepath::actors
