#include "cli/survey.hpp"

#include <future>

#include "actors/runtime.hpp"
#include "cli/host.hpp"
#include "cli/token_lender.hpp"
#include "util/log.hpp"

namespace glidepath::cli {

Result<service::Report> survey(const config::ConfigPtr& config, service::Mode mode,
                               std::function<void(service::CyclePtr)> on_cycle) {
  log::redirect([](log::Level, std::string_view) {});  // The report tells it all.
  condor::Processes processes;
  const auto completed = with_host_defaults(config, processes);
  if (!completed) return std::unexpected(completed.error());

  // Building the stage would store something, and these requests are never sent.
  const auto manifest = std::make_shared<stage::Manifest>();
  for (const auto& group : config->groups) (*manifest)[group.name] = {"-", "-", "-", "-", "-", "-"};

  service::FileStore store(config->state_dir);
  TokenLender tools(processes);
  actors::World world{.launcher = tools, .store = store, .planning_lanes = actors::planning_lanes()};
  if (on_cycle) world.on_cycle = std::move(on_cycle);
  std::promise<Result<service::Report>> last;
  const actors::Runtime runtime(world, {*completed, manifest}, mode,
                                [&](Result<service::Report> report) { last.set_value(std::move(report)); });
  return last.get_future().get();
}

}  // namespace glidepath::cli
