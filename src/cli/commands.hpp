#pragma once

#include <cstdint>
#include <optional>

#include "base/log_format.hpp"
#include "config/load.hpp"
#include "cycle/operator_command.hpp"
#include "report/accounting/usage_report.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::cli {

enum ExitCode : std::uint8_t { success = 0, runtime_failure = 1, bad_usage = 2 };

/// What every command is given.
struct Invocation {
  Path config_file;
  config::ConfigPtr config;  // Null if the file has errors, for a command that needs only the state_dir.
  Path state_dir;
  bool json = false;
  std::optional<config::Policy> policy{};  // If given, `config` has it in every group.
  std::optional<std::string> url{};  // Of the monitor. If given, that is asked, and there is no `config`.
};

/// A copy with this policy in every group.
inline config::ConfigPtr under_policy(const config::Config& config, config::Policy policy) {
  const auto changed = std::make_shared<config::Config>(config);
  for (auto& group : changed->groups) group.sizing.policy = policy;
  return changed;
}

ExitCode run(const Invocation& invocation);
ExitCode check(const Invocation& invocation, bool offline);
ExitCode build_stage(const Invocation& invocation);

struct PlanQuestion {
  bool diff = false;             // Only what differs from the running service.
  std::optional<Seconds> since;  // And what would have differed in the recorded cycles.
  bool all = false;              // No list is cut short.
};

ExitCode plan(const Invocation& invocation, const PlanQuestion& question);

/// Which entries' rows to show.
struct RowFilter {
  Scope scope{};
  bool problems = false;
  bool all = false;
};

ExitCode status(const Invocation& invocation, const RowFilter& filter);

struct JobsQuestion {
  std::optional<std::string> owner;
  bool all = false;  // A row for each owner, in place of one for each cause.
};

ExitCode list_jobs(const Invocation& invocation, const JobsQuestion& question);

ExitCode report_usage(const Invocation& invocation, const accounting::UsageQuestion& question, bool csv);

/// With `watch`, once each interval until it is interrupted or `duration` has passed.
ExitCode compare_with_python(Invocation invocation, bool watch, std::optional<Seconds> duration);

/// `down`, `up`, `drain` and `ignore`. A drain asks first unless `confirmed`.
ExitCode give_order(const Invocation& invocation, const cycle::OperatorCommand& command, bool confirmed);

/// Has the running service resign, and waits until the other instance leads.
ExitCode hand_over(const Invocation& invocation);

struct Question : explain::Question {
  std::optional<Count> record;
  bool all = false;  // A line for each entry, in place of one for each reason.
};

ExitCode explain(const Invocation& invocation, const Question& question);

/// Lists the records, or recomputes one.
ExitCode replay(const Invocation& invocation, std::optional<Count> record);

// Each prints one line on standard error.
inline ExitCode give_up(std::string_view message) {
  log::complain(log::Level::error, message);
  return runtime_failure;
}
inline void warn(std::string_view message) { log::complain(log::Level::warning, message); }

}  // namespace glidepath::cli
