#pragma once

#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>

#include "simulation/circumstances.hpp"
#include "simulation/model.hpp"
#include "simulation/surplus_oracle.hpp"

namespace glidepath::simulation {

/// Judges the service from outside: by what is true in the model, and by the ads that it sends.
/// It shares no code with the gate, and throws a Violation that names the rule.
///
/// The service cannot know a fact before it has asked, so a fact binds it only after `notice()`.
class Oracle {
 public:
  Oracle(const Model& model, const Settings& settings, const Circumstances& service)
      : model_(model), settings_(settings), service_(service) {}

  /// Must be called at each whole second, which is when facts change.
  void look();

  void request_sent(const Collector& collector, const Ad& request);
  void failure_reported(const Daemon& daemon);

  /// The service started, or reloaded with other sources or expressions.
  void fresh_start();
  void fault_began() { surplus_.fault_began(); }

  [[nodiscard]] Count removals_sent() const { return removals_sent_; }
  [[nodiscard]] Count removals_beside_jobs() const { return removals_beside_jobs_; }
  [[nodiscard]] Count turns_judged() const { return surplus_.turns_judged(); }

 private:
  struct Sent {
    Duration at;
    Count max;
    Count idle_jobs;
    bool removal;
  };

  [[nodiscard]] Duration now() const { return model_.timeline.now(); }
  [[nodiscard]] Duration notice() const;
  [[nodiscard]] bool known(const std::string& fact) const { return has_held(fact, notice()); }
  [[nodiscard]] bool has_held(const std::string& fact, Duration length) const;
  [[nodiscard]] bool is_ignored(const Daemon& daemon, Duration grace) const;
  [[nodiscard]] bool counts(const Daemon& daemon) const;
  void note(const std::string& fact, bool holds);
  void note_failing(const std::string& rule, const std::string& source, bool failing);
  void note_facts();
  void check_standing(const Collector& collector) const;
  void check_hold(const std::string& key, const Ad& request) const;
  void check_lease(const Collector& collector, const Ad& request) const;
  void check_entry(const std::string& key, const Ad& request, const std::string& level) const;
  void check_history(const std::string& key, const Ad& request) const;
  void check_needed_pilots(const Ad& request);
  [[nodiscard]] bool draining() const;

  const Model& model_;
  const Settings& settings_;
  const Circumstances& service_;
  std::map<std::string, Duration> since_;  // The facts that hold.
  Duration trust_lost_{};
  std::string why_ = "R4: it has only just started";
  std::map<std::string, Sent> last_sent_;
  std::map<std::string, Duration> last_had_jobs_;
  SurplusOracle surplus_{model_, settings_, service_, notice()};
  std::set<std::uint64_t> keys_seen_;
  Count removals_sent_ = 0;
  Count removals_beside_jobs_ = 0;
};

}  // namespace glidepath::simulation
