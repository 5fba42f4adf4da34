#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/classad/expression.hpp"
#include "base/process/launcher.hpp"
#include "simulation/model.hpp"

namespace glidepath::simulation {

/// A fake of condor_status, condor_q and condor_advertise. It reads their real arguments and prints
/// their real formats, so the service's parsers and proofs run as they do in production.
class FakeTools final : public process::Launcher {
 public:
  /// With no fault, a call takes at most this.
  static constexpr milliseconds longest_call{100};

  explicit FakeTools(Model& model) : progress(model.timeline), model_(model) {}

  std::unique_ptr<Child> launch(process::Command command,
                                std::function<void(process::Exit)> on_exit) override;

  [[nodiscard]] int children() const { return *children_; }

  /// The next call throws, which crashes the actor that made it.
  bool crash_next_caller = false;

  /// What goes wrong on the way to a daemon, and for this host alone.
  void set_link(const std::string& daemon, Fault fault);
  [[nodiscard]] bool has_sound_links() const { return links_.empty(); }

  /// The tools' own progress, which stands still while they are frozen.
  PausableEvents progress;

  /// One run of condor_advertise.
  struct Write {
    const Collector& collector;
    const std::vector<Ad>& ads;
    Duration launched_at;
    std::vector<Ad> erased{};  // Once it has landed.
  };

  std::function<void(const Write&)> on_write_launched = [](const Write&) {};
  std::function<void(const Write&)> on_write_landed = [](const Write&) {};
  std::function<void(const Daemon&)> on_failure_reported = [](const Daemon&) {};  // Not of the pool.

 private:
  struct Call;

  struct Constraint {
    Expression expression;
    std::unordered_map<std::string, bool> verdicts{};  // By the values that it reads, which seldom change.

    bool selects(const Ad& ad, UnixTime collector_time);
  };

  [[nodiscard]] Fault fault_at(const Daemon& daemon) const;
  process::Exit run(const Call& call);
  std::string status(const Call& call, const Collector& collector);
  std::string queue(const Call& call, const Schedd& schedd);
  void advertise(const Call& call, Collector& collector);
  Constraint& parsed(const std::string& constraint);

  Model& model_;
  std::map<std::string, Fault> links_;
  std::multimap<std::string, std::function<void()>>
      unsent_;  // Writes that wait in a socket whose link was cut.
  std::shared_ptr<int> children_ = std::make_shared<int>(0);
  std::unordered_map<std::string, Constraint> constraints_;
  std::map<std::string, Duration> last_failure_;  // By daemon. A call at that very moment is a retry.
};

}  // namespace glidepath::simulation
