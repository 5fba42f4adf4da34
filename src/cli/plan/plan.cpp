#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/plan/changes.hpp"
#include "cli/plan/diff_text.hpp"
#include "cli/plan/recorded_cycles.hpp"
#include "cli/status/text.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/dry_run.hpp"
#include "report/build_report.hpp"
#include "report/struct_json.hpp"

namespace glidepath::cli {
namespace {

void print_plan(const report::StatusReport& planned, bool json) {
  if (json) return print_json(to_json(planned));
  const auto width = terminal_width().value_or(default_width);
  print_lines(source_list(planned, width));
  if (planned.jobs) print_lines(wrap(jobs_heading(*planned.jobs), 0, width));
  print_lines(order_list(planned, width));
  print_lines(tier_list(planned, width));
  print_lines(entry_tables(planned, {}, true, width));
  if (!planned.warnings.empty()) std::cout << '\n';
  for (const auto& warning : planned.warnings)
    print_lines(wrap("warning: " + warning, 0, terminal_width().value_or(unlimited)));
}

ExitCode show_plan(const Invocation& invocation) {
  const auto outcome = daemon::dry_run(invocation.config, cycle::Mode::plan);
  if (!outcome) return give_up(outcome.error());
  print_plan(report::build_report(*outcome), invocation.json);
  return daemon::failed_sources(*outcome).empty() ? success : runtime_failure;
}

/// One of each topic, since the figures in a warning's text follow the requests.
std::vector<std::string> new_warnings(const Sides& sides) {
  auto topics = std::ranges::to<std::set>(sides.running.warnings | std::views::transform(&Warning::topic));
  std::vector<std::string> texts;
  for (const auto& warning : sides.planned.warnings) {
    if (topics.insert(warning.topic()).second) texts.push_back(warning.text);
  }
  return texts;
}

/// What shows without asking any source.
Diff changes_on_disk(const Invocation& invocation, const cycle::Setup& running,
                     const SettingChanges& replaced) {
  const auto& planned = *invocation.config;
  Diff diff{.needs_restart = keys_needing_restart(*running.config, planned),
            .credentials = replaced,
            .files = staged_content_changes(running, planned)};
  if (const auto policy = invocation.policy)
    diff.settings.push_back({"--policy", SettingChange::Kind::added, std::nullopt, fmt::to_string(*policy)});
  add_setting_changes(*running.config, planned, diff);
  if (std::error_code absent; !equivalent(running.config->file, planned.file, absent)) {
    diff.caveats.push_back(
        fmt::format("a reload reads {}, and not this file, whose relative paths start from {}",
                    running.config->file.string(), planned.file.parent_path().string()));
  }
  return diff;
}

void add_effects(const Sides& sides, const SettingChanges& replaced, Diff& diff) {
  const auto& [running, planned] = sides;
  diff.changes = request_changes(*running.cycle.decisions, *planned.cycle.decisions);
  diff.jobs = job_changes(running.cycle, planned.cycle);
  diff.ids = id_changes(running, planned, replaced);
  diff.new_warnings = new_warnings(sides);
  if (!reads_alike(*running.cycle.decisions->config, *planned.cycle.decisions->config))
    diff.caveats.emplace_back(
        "the file reads its sources otherwise, so pilots that came or went between two reads show too");
  std::set<std::string> unseen;
  for (const auto* side : {&running, &planned}) {
    unseen.insert(side->failing.begin(), side->failing.end());
    for (const auto& schedd : side->cycle.input->snapshot.ignored_schedds)
      unseen.insert(SourceId{SourceId::Kind::schedd, schedd}.label());
  }
  if (unseen.empty()) return;
  diff.caveats.push_back(
      fmt::format("without an answer from {}, changes to requests and jobs may be missing or wrong",
                  first_few(std::ranges::to<std::vector>(unseen), 3)));
}

ExitCode show_diff(const Invocation& invocation, const PlanQuestion& question) {
  const auto status = daemon::status_if_running(invocation.state_dir);
  if (!status) return give_up(status.error());
  if (!*status) {
    return give_up(
        fmt::format("no service is running with state_dir {}; a change of state_dir needs a restart",
                    invocation.state_dir.string()));
  }
  const auto running = daemon::become_service_user_and_fetch_setup(invocation.state_dir);
  if (!running) return give_up(running.error());
  const auto& planned = invocation.config;
  const auto replaced = replaced_credentials(*planned, **status);
  auto diff = changes_on_disk(invocation, *running, replaced);

  std::vector<std::string> failing;
  if (planned->text != running->config->text || planned->file != running->config->file || invocation.policy ||
      !replaced.empty()) {
    const auto sides = read_both_sides(running->config, planned);
    if (!sides) return give_up(sides.error());
    add_effects(*sides, replaced, diff);
    failing = sides->planned.failing;
  }
  if (question.since) {
    const auto store = records::RecordStore::open(invocation.state_dir);
    if (!store) return give_up(store.error());
    const auto now = Now::from_system().unix_time;
    diff.since = compare_with_records(
        *store, {running->config, planned, now - question.since->count(), now, diff.changes});
  }

  std::ranges::for_each(diff.caveats, warn);
  if (invocation.json) {
    print_json(report::json_of(diff));
  } else {
    print_lines(diff_text(diff, question.all, terminal_width().value_or(default_width)));
  }
  if (failing.empty()) return success;
  return give_up(
      fmt::format("a source fails with this file ({}); see `glidepath plan`", first_few(failing, 3)));
}

}  // namespace

ExitCode plan(const Invocation& invocation, const PlanQuestion& question) {
  return question.diff ? show_diff(invocation, question) : show_plan(invocation);
}

}  // namespace glidepath::cli
