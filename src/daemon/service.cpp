#include "daemon/service.hpp"

#include <malloc.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <future>
#include <ranges>
#include <thread>

#include "actors/runtime.hpp"
#include "base/crypto.hpp"
#include "base/log_format.hpp"
#include "base/process/allowance.hpp"
#include "condor/blocking_runner.hpp"
#include "condor/private_tokens.hpp"
#include "config/load.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/control_server.hpp"
#include "daemon/deployment.hpp"
#include "daemon/job_search.hpp"
#include "daemon/stage_copier.hpp"
#include "daemon/systemd.hpp"
#include "publish/factory_collector.hpp"
#include "records/recorder.hpp"
#include "report/monitor/monitor.hpp"
#include "version.hpp"

namespace glidepath::daemon {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

/// Ends the process a little under five seconds from now, whatever its other threads are waiting for.
/// By then the supervisor has tried to withdraw our requests, unless it is stuck itself.
void exit_soon(std::shared_ptr<const std::atomic<int>> status) {
  std::thread([status = std::move(status)] {
    std::this_thread::sleep_for(std::chrono::milliseconds{4500});
    if (*status < 0)
      log::error("could not withdraw our requests in time; they will expire, and any removal with its lease");
    log::flush();
    ::_exit(*status == 0 ? 0 : 1);
  }).detach();
}

/// Rule R2 without the actors, for when they cannot start or have crashed. Returns whether it is proven.
bool revoke_everywhere(const config::Config& config) {
  condor::BlockingRunner runner;
  std::vector<Task<SourceResult<>>> tasks;
  tasks.reserve(config.factories.size());
  for (const auto& factory : config.factories) {
    tasks.push_back(
        publish::revoke_removals({runner.context(), factory.token_dir, Seconds{3}, config.tool_settings},
                                 publish::requests_not_of_peer(config, factory)));
  }
  const auto outcomes = runner.run_all(std::move(tasks));
  for (const auto& [factory, outcome] : std::views::zip(config.factories, outcomes)) {
    if (!outcome)
      log::error("could not revoke removals at factory {}: {}", factory.collector, outcome.error().detail);
  }
  return std::ranges::all_of(outcomes, &SourceResult<>::has_value);
}

void revoke_before_giving_up(const config::Config& config) {
  for (int tries = 3; tries > 0 && !revoke_everywhere(config); --tries)
    std::this_thread::sleep_for(Seconds{1});
}

/// The process around the actors: signals, the control socket, reloads.
class Service {
 public:
  Service(Path config_file, config::ConfigPtr config, Descriptor state_dir)
      : config_file_(std::move(config_file)),
        first_config_(std::move(config)),
        state_dir_(std::move(state_dir)),
        store_(first_config_->state_dir) {}

  Result<> run() {
    await_stop();
    auto setup = first_setup();
    if (!setup) return std::unexpected(setup.error());
    log::info("glidepath {} starts as {}, pid {}", GLIDEPATH_VERSION, setup->config->name, ::getpid());

    latest_setup_ = std::make_shared<cycle::Setup>(*setup);
    Result<> outcome;
    runtime_.emplace(environment_, *std::move(setup), cycle::Mode::serve, [&](Result<cycle::Status> last) {
      asio::post(io_, [&, ended = last.transform([](const auto&) {})] {
        outcome = ended;
        io_.stop();
      });
    });
    if (stopping_) runtime_->stop();
    monitor_.watch([this](auto reply) { runtime_->status(std::move(reply)); });
    if (first_config_->ha) start_stage_copier();
    const Controls controls{*runtime_, observer_, std::bind_front(&Service::start_reload, this),
                            [this] { return *latest_setup_.load(); }};
    if (const auto served = serve_control(io_, state_dir_, controls); !served) {
      log::error("cannot create the control socket in {}, so commands cannot reach this service: {}",
                 first_config_->state_dir.string(), served.error());
    }
    await_hangup();
    repeat(upkeep_, std::chrono::hours{1}, [this] { deployment_.keep_stage_alive(); });
    // malloc serves a cycle's large blocks with mmap, so heap that the last cycle freed would add to the
    // peak.
    repeat(trim_, Seconds{10}, [] { ::malloc_trim(0); });
    systemd_.ready(monitor_);
    io_.run();

    if (!outcome) revoke_before_giving_up(*latest_setup_.load()->config);
    *exit_status_ = outcome ? 0 : 1;
    if (!stopping_) exit_soon(exit_status_);
    ::unlink(control_socket_in(state_dir_).c_str());
    if (outcome) log::info("stopped");
    return outcome;
  }

 private:
  /// On failure the previous configuration stays in force, and the monitor where it was.
  Result<cycle::Setup> switch_to(const config::ConfigPtr& config) {
    return monitor_.listen_if(config->monitor_listen, [&] { return deployment_.switch_to(config); });
  }

  Result<config::ConfigPtr> load_configuration() const {
    const auto loaded = config::load(config_file_);
    for (const auto& warning : loaded.warnings) log::warning("{}", warning);
    if (loaded.config) return loaded.config;
    for (const auto& error : loaded.errors | std::views::drop(1)) log::error("{}", error);
    return std::unexpected(loaded.errors.front());
  }

  /// So far only the configuration's text has been checked, and none of the files that it names.
  Result<cycle::Setup> check_and_deploy() {
    return load_configuration().and_then([this](const config::ConfigPtr& config) -> Result<cycle::Setup> {
      if (config->text_hash != first_config_->text_hash)
        return fail("{} changed while the service was starting", config_file_.string());
      return switch_to(config);
    });
  }

  /// A predecessor may have left a removal standing. Taking that back must neither wait for a stage that is
  /// slow to build, nor depend on the build's success.
  Result<cycle::Setup> first_setup() {
    auto building = std::async(std::launch::async, [this] { return check_and_deploy(); });
    bool revoked = false;
    while (building.wait_for(Seconds{1}) != std::future_status::ready) {
      io_.poll();
      revoked = revoked || revoke_everywhere(*first_config_);
    }
    auto setup = building.get();
    if (!setup && !revoked) revoke_before_giving_up(*first_config_);
    return setup;
  }

  void start_stage_copier() {
    stage_copier_.emplace(
        monitor_.subscribe(),
        StageCopier::Links{.setup = [this] { return *latest_setup_.load(); },
                           .server_is_down = [this] { return deployment_.server_is_down(); },
                           .share = std::bind_front(&actors::Runtime::share_stage, &runtime_.value())});
  }

  void await_stop() {
    stop_signals_.async_wait([this](error_code, int) {
      stopping_ = true;
      exit_soon(exit_status_);
      if (runtime_) runtime_->stop();
      if (stage_copier_) stage_copier_->request_stop();
      log::info("stopping");
      systemd_.stopping();
    });
  }

  void await_hangup() {
    hangups_.async_wait([this](error_code, int) {
      start_reload([](const auto&) {});
      await_hangup();
    });
  }

  void repeat(asio::steady_timer& timer, Duration period, const std::function<void()>& slow_job) {
    timer.expires_after(period);
    timer.async_wait([=, this, &timer](error_code) {
      asio::post(slow_work_, slow_job);
      repeat(timer, period, slow_job);
    });
  }

  void start_reload(Reply reply) {
    asio::post(slow_work_, [this, reply = std::move(reply)] {
      systemd_.reloading();
      const auto outcome = reload();
      systemd_.reloaded(outcome.has_value());
      if (outcome) {
        log::info("{}", *outcome);
      } else {
        log::error("{}", outcome.error());
      }
      reply(outcome);
    });
  }

  Result<std::string> reload() {
    auto setup = load_configuration().and_then(std::bind_front(&Service::switch_to, this));
    observer_.note_reload(setup ? std::nullopt : std::optional(setup.error()));
    if (!setup) return fail("reload failed, so the old configuration stays in force: {}", setup.error());
    latest_setup_ = std::make_shared<cycle::Setup>(*setup);
    runtime_->reload(*std::move(setup));
    return "reloaded " + config_file_.string();
  }

  // Destroyed in reverse order, so each is declared after those that it uses.
  std::shared_ptr<std::atomic<int>> exit_status_ = std::make_shared<std::atomic<int>>(-1);  // Unknown so far.
  bool stopping_ = false;
  Path config_file_;
  config::ConfigPtr first_config_;
  std::atomic<std::shared_ptr<const cycle::Setup>> latest_setup_;
  Descriptor state_dir_;
  asio::io_context io_;
  asio::executor_work_guard<asio::io_context::executor_type> running_{io_.get_executor()};
  asio::signal_set stop_signals_{io_, SIGINT, SIGTERM};
  asio::signal_set hangups_{io_, SIGHUP};
  asio::steady_timer upkeep_{io_};
  asio::steady_timer trim_{io_};
  asio::thread_pool search_thread_{1};
  process::Processes processes_;
  condor::PrivateTokenLauncher tools_{processes_};
  process::Processes credential_commands_;
  cycle::FileStore store_;
  records::Recorder recorder_;
  report::Observer observer_{first_config_->state_dir};
  actors::Environment environment_{
      .launcher = tools_,
      .store = store_,
      .credential_launcher = credential_commands_,
      .seed = stable_hash(crypto::random_bytes(8)),
      .planning_lanes = actors::planning_lanes(),
      .schedd_reads = process::Allowance::of_this_process().schedd_reads,
      .on_disk_thread = [this](std::function<void()> job) { asio::post(disk_, std::move(job)); },
      .on_credential_thread =
          [this](std::function<void()> job) { asio::post(credential_files_, std::move(job)); },
      .on_cycle =
          [this](cycle::CyclePtr cycle) {
            observer_.take(cycle);
            recorder_.take(std::move(cycle));
          }};
  Deployment deployment_{processes_};
  std::optional<actors::Runtime> runtime_;
  asio::thread_pool disk_{1};
  asio::thread_pool credential_files_{1};
  JobSearch job_search_{tools_, search_thread_};
  monitor::Monitor monitor_{observer_, std::bind_front(&JobSearch::start, &job_search_)};
  Systemd systemd_;
  std::optional<StageCopier> stage_copier_;
  asio::thread_pool slow_work_{1};
};

}  // namespace

Result<> serve(const Path& config_file, const config::ConfigPtr& config) {
  auto lock = cycle::lock_state_dir(config->state_dir);
  if (!lock) return std::unexpected(lock.error());
  return Service(config_file, config, *std::move(lock)).run();
}

}  // namespace glidepath::daemon
