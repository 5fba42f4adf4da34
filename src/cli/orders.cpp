#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/status/text.hpp"
#include "condor/blocking_runner.hpp"
#include "condor/reads.hpp"
#include "cycle/store.hpp"
#include "daemon/control_protocol.hpp"

namespace glidepath::cli {
namespace {

using cycle::OperatorCommand;
using Verb = OperatorCommand::Verb;

/// Prints what a drain would remove, as the service last saw it.
Result<> preview(const OperatorCommand& drain, const report::StatusReport& status) {
  Rows rows{{"ENTRY", "GROUP", "QUEUED PILOTS", "RUNNING PILOTS", "HELD PILOTS", "BUSY SLOTS"}};
  for (const auto& group : status.groups) {
    for (const auto& entry : group.entries.value()) {
      if (!entry.is_in(drain.scope, group.name)) continue;
      const auto [queued, running, held] = pilot_figures(entry.pilots);
      rows.push_back({entry.entry, group.name, queued, running, held, figure(entry.busy_slots)});
    }
  }
  if (rows.size() > 1) {
    const auto width = terminal_width().value_or(default_width);
    for (const auto& lines : table_of_names(std::move(rows), width)) print_lines(lines);
  } else if (drain.scope.names_entries()) {
    // It may have left `entries`. The service refuses a name that no Factory offers.
    std::cout << printable(fmt::format("No request goes to {}, so its pilots are not counted.",
                                       cycle::describe(drain.scope)))
              << '\n';
  } else {
    return fail("the service sees no entry for {}; see `glidepath status`", cycle::describe(drain.scope));
  }
  std::cout
      << (drain.verb == Verb::drain_all
              ? "This removes the queued and the running pilots, and kills the jobs in the busy slots.\n"
              : "This removes the queued pilots. Running ones stay until they end by themselves.\n");
  for (const auto& reason : status.gate.reasons) {
    if (reason.reason == Reason::Kind::settling) continue;
    std::cout << printable(fmt::format("It will wait for {}: {}", reason.source, reason.detail)) << '\n';
  }
  return {};
}

bool operator_agrees() {
  std::cout << "Drain? [y/N] " << std::flush;
  std::string answer;
  if (!std::getline(std::cin, answer)) std::cout << '\n';
  return lower(trim(answer)) == "y" || lower(trim(answer)) == "yes";
}

/// Asks every Factory for its entries. One that fails is left out.
std::map<std::string, FactoryAdsPtr> ask_factories(const config::ConfigPtr& config) {
  condor::BlockingRunner runner;
  std::vector<Task<SourceResult<FactoryAdsPtr>>> reads;
  reads.reserve(config->factories.size());
  const auto timeout = std::min(config->safety.query_timeout, Seconds{10});
  for (const auto& factory : config->factories) {
    reads.push_back(condor::read_factory(
        {runner.context(), factory.token_dir, timeout, config->tool_settings}, config, factory));
  }
  const auto answers = runner.run_all(std::move(reads));
  std::map<std::string, FactoryAdsPtr> found;
  for (const auto& [factory, ads] : std::views::zip(config->factories, answers)) {
    if (ads) found[factory.collector] = *ads;
  }
  return found;
}

/// With no service running, the state is ours to change, and the next service will obey it.
Result<std::string> store_for_later(const Invocation& invocation, const OperatorCommand& command) {
  if (!invocation.config) return fail("the service has stopped, and the configuration has errors");
  const auto& config = *invocation.config;
  // Before the lock is taken, which would keep a service from starting meanwhile.
  std::map<std::string, FactoryAdsPtr> factories;
  if (command.scope.names_entries() && (command.verb == Verb::down || command.verb == Verb::schedule))
    factories = ask_factories(invocation.config);
  const auto lock = cycle::lock_state_dir(config.state_dir);
  if (!lock) return std::unexpected(lock.error());
  cycle::FileStore store(config.state_dir);
  auto state = store.load();
  if (!state) return std::unexpected(state.error().detail);
  state->ledger = nullptr;  // Only a cycle changes it.
  for (const auto& [collector, ads] : factories) state->note_offered(collector, *ads);
  const auto message = cycle::apply(command, config, Now::from_system().unix_time, *state);
  if (!message) return message;
  if (const auto saved = store.save(*state); !saved) return std::unexpected(saved.error().detail);
  return *message + " (no service is running; this holds when one starts)";
}

}  // namespace

ExitCode give_order(const Invocation& invocation, const OperatorCommand& command, bool confirmed) {
  const auto status = daemon::status_if_running(invocation.state_dir);
  if (!status) return give_up(status.error());
  if (command.verb == Verb::drain || command.verb == Verb::drain_all) {
    if (!*status)
      return give_up(fmt::format("no service is running with state_dir {}", invocation.state_dir.string()));
    if ((*status)->role == report::Role::follower)
      return give_up("an instance that does not lead removes no pilot. " + (*status)->requests.summary);
    const auto shown = preview(command, **status);
    if (!shown) return give_up(shown.error());
    if (!confirmed && !operator_agrees()) return give_up("nothing is drained; answer y, or give --yes");
  }
  const auto message =
      daemon::ask_service(invocation.state_dir, daemon::to_json(command))
          .and_then([&](const std::optional<Json>& answer) {
            return answer ? answer->at("message").get<std::string>() : store_for_later(invocation, command);
          });
  if (!message) return give_up(message.error());
  std::cout << printable(*message) << '\n';
  return success;
}

}  // namespace glidepath::cli
