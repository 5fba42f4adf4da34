#include "daemon/dry_run.hpp"

#include <future>

#include "actors/runtime.hpp"
#include "base/log.hpp"
#include "base/process/allowance.hpp"
#include "condor/private_tokens.hpp"
#include "daemon/host.hpp"

namespace glidepath::daemon {

Result<cycle::Status> dry_run(const config::ConfigPtr& config, cycle::Mode mode,
                              std::function<void(cycle::CyclePtr)> on_cycle) {
  log::redirect([](log::Level, std::string_view) {});  // The status says all that the log would.
  process::Processes processes;
  const auto completed = with_host_defaults(config, processes);
  if (!completed) return std::unexpected(completed.error());

  // Building the stage would store something, and these requests are never sent.
  const auto manifest = std::make_shared<Manifest>();
  for (const auto& group : config->groups) (*manifest)[group.name] = {"-", "-", "-", "-", "-", "-"};

  cycle::FileStore store(config->state_dir);
  condor::PrivateTokenLauncher tools(processes);
  actors::Environment environment{.launcher = tools,
                                  .store = store,
                                  .planning_lanes = actors::planning_lanes(),
                                  .schedd_reads = process::Allowance::of_this_process().schedd_reads};
  if (on_cycle) environment.on_cycle = std::move(on_cycle);
  std::promise<Result<cycle::Status>> last;
  const actors::Runtime runtime(environment, {*completed, manifest}, mode,
                                [&](Result<cycle::Status> report) { last.set_value(std::move(report)); });
  return last.get_future().get();
}

std::vector<SourceId> failed_sources(const cycle::Status& outcome) {
  std::vector<SourceId> failed;
  for (const auto& [id, source] : outcome.sources) {
    if ((source.proof() == nullptr || source.failure() != nullptr) && !source.ignored) failed.push_back(id);
  }
  return failed;
}

}  // namespace glidepath::daemon
