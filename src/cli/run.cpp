#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <random>
#include <thread>

#include "actors/runtime.hpp"
#include "cli/commands.hpp"
#include "cli/control.hpp"
#include "cli/control_server.hpp"
#include "cli/errands.hpp"
#include "cli/host.hpp"
#include "cli/systemd.hpp"
#include "cli/token_lender.hpp"
#include "http/file_server.hpp"
#include "monitor/monitor.hpp"
#include "records/recorder.hpp"
#include "util/log.hpp"
#include "util/waiting.hpp"
#include "version.hpp"
#include "wire/publish.hpp"

namespace glidepath::cli {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::chrono::hours stage_upkeep_interval{1};

/// Ends the process a little under five seconds after it is armed, unless it is destroyed first.
/// By then the requests are withdrawn; only a long plan or a slow disk can still be in the way.
class StopDeadline {
 public:
  void arm() {
    if (thread_.joinable()) return;
    thread_ = std::jthread([](const std::stop_token& disarmed) {
      pause(std::chrono::milliseconds{4600}, disarmed);
      if (!disarmed.stop_requested()) ::_exit(success);
    });
  }

 private:
  std::jthread thread_;
};

/// The configuration in force with its stage and the stage's server. All of it is slow work, so
/// after the start it runs on a thread of its own.
class Deployment {
 public:
  explicit Deployment(condor::Processes& processes) : processes_(processes) {}

  /// On failure the previous configuration stays in force.
  Result<service::Setup> switch_to(const config::ConfigPtr& loaded) {
    if (current_.config &&
        (loaded->name != current_.config->name || loaded->state_dir != current_.config->state_dir)) {
      return fail("changing name or state_dir needs a restart");
    }
    const auto config = with_host_defaults(loaded, processes_);
    if (!config) return std::unexpected(config.error());
    auto manifest = stage::build(**config);
    if (!manifest) return std::unexpected(manifest.error());
    const auto site = [](const config::Stage& stage) { return std::tie(stage.listen, stage.dir, stage.url); };
    if (!current_.config || site(current_.config->stage) != site((*config)->stage)) {
      if (const auto served = serve((*config)->stage); !served) {
        if (current_.config) std::ignore = serve(current_.config->stage).transform_error(log_error);
        return std::unexpected(served.error());
      }
    }
    return current_ = {*config, std::make_shared<stage::Manifest>(*std::move(manifest))};
  }

  void keep_stage_alive() const {
    std::ignore = stage::keep_alive(*current_.config, *current_.manifest).transform_error(log_error);
  }

 private:
  static bool log_error(const std::string& error) {
    log::error("stage: {}", error);
    return false;
  }

  Result<> serve(const config::Stage& stage) {
    server_.reset();
    if (!stage.listen) return {};
    return http::serve_files(*stage.listen, stage.dir, stage.url).transform([&](auto server) {
      server_ = std::move(server);
    });
  }

  condor::Processes& processes_;
  service::Setup current_;
  std::unique_ptr<http::Server> server_;
};

/// The process around the actors: signals, the control socket, reloads.
class Service {
 public:
  Service(const Invocation& invocation, Descriptor state_dir)
      : invocation_(invocation), state_dir_(std::move(state_dir)), store_(invocation.config->state_dir) {}

  ExitCode run() {
    auto setup = switch_to(invocation_.config);
    if (!setup) {
      revoke_leftovers();
      return give_up(setup.error());
    }
    log::info("glidepath {} starts as {}, pid {}", GLIDEPATH_VERSION, setup->config->name, ::getpid());

    Result<> outcome;
    runtime_.emplace(world_, *std::move(setup), service::Mode::serve, [&](Result<service::Report> last) {
      asio::post(io_, [&, ended = last.transform([](const auto&) {})] {
        outcome = ended;
        io_.stop();
      });
    });
    monitor_.watch([this](auto reply) { runtime_->status(std::move(reply)); });
    if (const auto served = serve_control(io_, state_dir_, *runtime_); !served) {
      log::error("cannot create the control socket in {}, so commands cannot reach this service: {}",
                 invocation_.config->state_dir.string(), served.error());
    }
    await_signal();
    await_upkeep();
    systemd_.ready(*runtime_);
    io_.run();

    ::unlink(control_socket_in(state_dir_).c_str());
    if (!outcome) return give_up(outcome.error());
    log::info("stopped");
    return success;
  }

 private:
  /// On failure the previous configuration stays in force, and the monitor where it was.
  Result<service::Setup> switch_to(const config::ConfigPtr& config) {
    return monitor_.listen_if(config->monitor_listen, [&] { return deployment_.switch_to(config); });
  }

  /// Rule R2 holds for a start that fails too: a predecessor may have left a removal standing.
  void revoke_leftovers() {
    const auto& config = *invocation_.config;
    Errands errands;
    std::vector<Task<Answer<>>> tasks;
    tasks.reserve(config.factories.size());
    for (const auto& factory : config.factories) {
      tasks.push_back(
          wire::revoke_removals({errands.context(), factory.token_dir, Seconds{3}}, {config, factory}));
    }
    errands.run_all(std::move(tasks));
  }

  void await_signal() {
    signals_.async_wait([this](error_code, int signal) {
      if (signal == SIGHUP) {
        asio::post(slow_work_, [this] {
          systemd_.reloading();
          systemd_.reloaded(reload());
        });
      } else {
        log::info("stopping");
        stop_deadline_.arm();
        systemd_.stopping();
        runtime_->stop();
      }
      await_signal();
    });
  }

  void await_upkeep() {
    upkeep_.expires_after(stage_upkeep_interval);
    upkeep_.async_wait([this](error_code) {
      asio::post(slow_work_, [this] { deployment_.keep_stage_alive(); });
      await_upkeep();
    });
  }

  bool reload() {
    const auto loaded = config::load(invocation_.config_file);
    for (const auto& warning : loaded.warnings) log::warning("{}", warning);
    for (const auto& error : loaded.errors) log::error("{}", error);
    auto setup = loaded.config ? switch_to(loaded.config) : fail("the file has errors");
    if (!setup) {
      log::error("reload failed, so the old configuration stays in force: {}", setup.error());
      return false;
    }
    runtime_->reload(*std::move(setup));
    log::info("reloaded {}", invocation_.config_file.string());
    return true;
  }

  // Each of these uses some that come before it.
  StopDeadline stop_deadline_;
  const Invocation& invocation_;
  Descriptor state_dir_;
  asio::io_context io_;
  asio::signal_set signals_{io_, SIGHUP, SIGINT, SIGTERM};
  asio::steady_timer upkeep_{io_};
  condor::Processes processes_;
  TokenLender tools_{processes_};
  service::FileStore store_;
  records::Recorder recorder_;
  actors::World world_{.launcher = tools_,
                       .store = store_,
                       .seed = std::random_device{}(),
                       .planning_lanes = actors::planning_lanes(),
                       .on_cycle = [this](service::CyclePtr cycle) { recorder_.take(std::move(cycle)); }};
  Deployment deployment_{processes_};
  std::optional<actors::Runtime> runtime_;
  monitor::Monitor monitor_;
  Systemd systemd_;
  asio::thread_pool slow_work_{1};
};

}  // namespace

ExitCode run(const Invocation& invocation) {
  auto lock = service::lock_state_dir(invocation.config->state_dir);
  if (!lock) return give_up(lock.error());
  return Service(invocation, *std::move(lock)).run();
}

}  // namespace glidepath::cli
