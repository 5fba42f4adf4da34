// The shadow mode: cycles that publish nothing, beside a live Python Frontend's requests.

#include <algorithm>
#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/compare_output.hpp"
#include "condor/blocking_runner.hpp"
#include "config/glideinwms_policy.hpp"
#include "daemon/dry_run.hpp"

namespace glidepath::cli {
namespace {

/// Asks every Factory collector at once. Each read has a deadline.
compare::LiveAnswers read_python_requests(const config::ConfigPtr& config) {
  condor::BlockingRunner runner;
  std::vector<Task<SourceResult<compare::Live>>> reads;
  for (const auto& factory : config->factories) {
    const condor::Session session(runner.context(), factory.token_dir, config->safety.query_timeout,
                                  config->tool_settings);
    reads.push_back(compare::read_live(session, config, factory));
  }
  compare::LiveAnswers answers;
  for (auto& live : runner.run_all(std::move(reads))) {
    answers.emplace(config->factories[answers.size()].collector, std::move(live));
  }
  return answers;
}

Result<compare::Comparison> compare_once(const config::ConfigPtr& config, compare::Comparer& comparer) {
  return daemon::dry_run(config, cycle::Mode::plan).transform([&](const cycle::Status& report) {
    const auto live = read_python_requests(config);
    return comparer.compare(report, live, Now::from_system().unix_time);
  });
}

/// Holds back SIGINT and SIGTERM, so that a watch ends between rounds and with its summary.
class Interruptions {
 public:
  Interruptions() {
    ::sigemptyset(&signals_);
    ::sigaddset(&signals_, SIGINT);
    ::sigaddset(&signals_, SIGTERM);
    ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  [[nodiscard]] bool come_before(Instant time) const {
    while (true) {
      const auto left = std::max(time - Now::from_system().instant, Duration::zero());
      const ::timespec timeout{.tv_sec = left / Seconds{1},
                               .tv_nsec = (left % Seconds{1}) / std::chrono::nanoseconds{1}};
      if (::sigtimedwait(&signals_, nullptr, &timeout) >= 0) return true;
      if (errno != EINTR) return false;
    }
  }

 private:
  ::sigset_t signals_{};
};

ExitCode keep_comparing(const Invocation& invocation, std::optional<Seconds> duration) {
  const Interruptions interruptions;
  const auto end = duration ? Now::from_system().instant + *duration : Instant::max();
  compare::Comparer comparer;
  compare::AgreementOverTime agreement;
  for (bool more = true; more;) {
    const auto next = Now::from_system().instant + invocation.config->interval;
    const auto comparison = compare_once(invocation.config, comparer);
    if (!comparison) return give_up(comparison.error());
    agreement.add(*comparison);
    print_round(*comparison, invocation.json);
    more = std::cout && std::max(next, Now::from_system().instant) < end && !interruptions.come_before(next);
  }
  print_tally(agreement, invocation.json);
  return agreement.failed_rounds == 0 ? success : runtime_failure;
}

/// Only the Python Frontend's own arithmetic can show that a configuration was translated rightly.
void size_like_python(Invocation& invocation) {
  const auto& groups = invocation.config->groups;
  const auto other = std::ranges::find_if(
      groups, [](const config::Group& group) { return !group.sizing.traits().unlike_glideinwms.empty(); });
  if (other == groups.end()) return;
  std::cerr << fmt::format(
      "note: compared under `policy: {0}`, which should give the Python Frontend's numbers.\n"
      "      The service would use `policy: {1}`; to see those requests, add --policy {1}\n",
      config::glideinwms_policy(), other->sizing.policy);
  invocation.config = under_policy(*invocation.config, config::glideinwms_policy());
}

}  // namespace

ExitCode compare_with_python(Invocation invocation, bool watch, std::optional<Seconds> duration) {
  if (!invocation.policy) size_like_python(invocation);
  if (watch) return keep_comparing(invocation, duration);
  compare::Comparer comparer;
  const auto comparison = compare_once(invocation.config, comparer);
  if (!comparison) return give_up(comparison.error());
  print_comparison(*comparison, invocation.json);
  if (!comparison->failures.empty()) return runtime_failure;
  if (!comparison->failed()) return success;
  if (comparison->found_python) return give_up("neither side has an entry, so nothing was compared");
  return give_up(fmt::format("no Factory collector holds an ad of a Python Frontend named {}; is it running?",
                             invocation.config->name));
}

}  // namespace glidepath::cli
