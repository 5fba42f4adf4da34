#include <iostream>

#include "cli/commands.hpp"
#include "cli/control.hpp"
#include "cli/tables.hpp"
#include "service/store.hpp"

namespace glidepath::cli {
namespace {

using service::Instruction;
using Verb = Instruction::Verb;

/// Prints what a drain would remove, as the service last saw it.
Result<> preview(const Instruction& drain, const Json& report) {
  std::vector<std::vector<std::string>> rows{
      {"GROUP", "ENTRY", "QUEUED PILOTS", "RUNNING PILOTS", "BUSY SLOTS"}};
  for (const auto& group : report["groups"]) {
    for (const auto& entry : group["entries"]) {
      if (!drain.scope.covers(group["name"], {entry["factory"], entry["entry"]})) continue;
      const auto pilots = [&](const char* state) {
        return entry["pilots"].is_null() ? "?" : cell(entry["pilots"][state]);
      };
      rows.push_back({cell(group["name"]), cell(entry["entry"]), pilots("idle"), pilots("running"),
                      cell(entry["busy_slots"])});
    }
  }
  if (rows.size() == 1)
    return fail("the service sees no entry for {}; see `glidepath status`", service::describe(drain.scope));
  print_table(rows);
  std::cout
      << (drain.verb == Verb::drain_all
              ? "This removes the queued and the running pilots, and kills the jobs in the busy slots.\n"
              : "This removes the queued pilots. Running ones stay until they end by themselves.\n");
  for (const auto& reason : report["gate"]["reasons"]) {
    if (reason["rule"] == "R4") continue;
    std::cout << fmt::format("It will wait for {}: {}\n", cell(reason["source"]), cell(reason["detail"]));
  }
  return {};
}

bool operator_agrees() {
  std::cout << "Drain? [y/N] " << std::flush;
  std::string answer;
  if (!std::getline(std::cin, answer)) std::cout << '\n';
  return lower(trim(answer)) == "y" || lower(trim(answer)) == "yes";
}

/// With no service running, the state is ours to change, and the next service will obey it.
Result<std::string> store_for_later(const config::Config& config, const Instruction& instruction) {
  const auto lock = service::lock_state_dir(config.state_dir);
  if (!lock) return std::unexpected(lock.error());
  service::FileStore store(config.state_dir);
  auto state = store.load();
  if (!state) return std::unexpected(state.error().detail);
  const auto message = service::obey(instruction, config, {}, Now::from_system().unix_time, *state);
  if (!message) return message;
  if (const auto saved = store.save(*state); !saved) return std::unexpected(saved.error().detail);
  return *message + " (no service is running; this holds when one starts)";
}

}  // namespace

ExitCode instruct(const Invocation& invocation, const Instruction& instruction, bool confirmed) {
  const auto& config = *invocation.config;
  if (instruction.verb == Verb::drain || instruction.verb == Verb::drain_all) {
    const auto shown = fetch_status(config.state_dir).and_then([&](const Json& report) {
      return preview(instruction, report);
    });
    if (!shown) return give_up(shown.error());
    if (!confirmed && !operator_agrees()) return give_up("nothing is drained; answer y, or give --yes");
  }
  const auto message =
      ask_service(config.state_dir, to_json(instruction)).and_then([&](const std::optional<Json>& answer) {
        return answer ? cell(answer->at("message")) : store_for_later(config, instruction);
      });
  if (!message) return give_up(message.error());
  std::cout << printable(*message) << '\n';
  return success;
}

}  // namespace glidepath::cli
