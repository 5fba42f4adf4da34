#pragma once

#include <functional>
#include <map>
#include <optional>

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

  explicit FakeTools(Model& model) : model_(model) {}

  std::unique_ptr<Child> launch(process::Command command,
                                std::function<void(process::Exit)> on_exit) override;

  [[nodiscard]] int children() const { return *children_; }

  /// The next call throws, which crashes the actor that made it.
  bool crash_next_caller = false;

  std::function<void(const Collector&, const Ad&)> on_request_sent;
  std::function<void(const Daemon&)> on_failure_reported;  // Of a schedd or a Factory collector.

 private:
  struct Call;

  process::Exit run(const Call& call);
  std::string status(const Call& call, const Collector& collector);
  std::string queue(const Call& call, const Schedd& schedd);
  void advertise(const Call& call, Collector& collector);
  bool selects(const std::string& constraint, const Ad& ad, const Collector& collector);

  Model& model_;
  std::shared_ptr<int> children_ = std::make_shared<int>(0);
  std::map<std::string, Expression> constraints_;
  std::map<std::string, Duration> last_failure_;  // By daemon. A call at that very moment is a retry.
};

}  // namespace glidepath::simulation
