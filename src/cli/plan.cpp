#include <algorithm>
#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/running_service.hpp"
#include "cli/status/text.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/dry_run.hpp"
#include "report/build_report.hpp"
#include "report/struct_json.hpp"

namespace glidepath::cli {
namespace {

using report::StatusReport;

/// What a file decides of one request. The gate's part is left out, since a plan's gate is always closed.
struct PlannedRequest {
  Count idle, max;
  Removal proposed;
  bool down;
  std::optional<std::string> not_sent;

  bool operator==(const PlannedRequest&) const = default;
};

struct RequestChange {
  std::string group, factory, entry;
  std::optional<PlannedRequest> running{}, planned{};
};

std::vector<RequestChange> changes_between(const StatusReport& running, const StatusReport& planned) {
  std::map<GroupEntry, RequestChange> changes;
  for (const auto& [status, side] :
       {std::pair{&running, &RequestChange::running}, {&planned, &RequestChange::planned}}) {
    for (const auto& group : status->groups) {
      for (const auto& row : group.selected_entries()) {
        auto& change = changes[{group.name, {row.factory, row.entry}}];
        std::tie(change.group, change.factory, change.entry) = std::tie(group.name, row.factory, row.entry);
        change.*side = {row.request.idle, row.request.max, row.proposed, row.down, row.not_sent};
      }
    }
  }
  // The numbers of a request that is not sent make no difference.
  const auto differs = [](const RequestChange& change) {
    const auto &before = change.running, &after = change.planned;
    return before && after && before->not_sent ? before->not_sent != after->not_sent : before != after;
  };
  return std::ranges::to<std::vector>(changes | std::views::values | std::views::filter(differs));
}

/// Whether the ads that were read for the new file cover every source and attribute that the service reads.
bool answers_suffice(const cycle::CycleInput& fresh, const cycle::CycleInput& running) {
  using std::views::keys;
  const auto reads = [](const config::Config& config) {
    std::array names{config.job_attributes(), AttributeNames{}};
    for (const auto& group : config.groups) names[1].merge(group.sizing.attributes().slot);
    return names;
  };
  const auto includes = [](const AttributeNames& all, const AttributeNames& some) {
    return std::ranges::includes(all, some, LessIgnoringCase{});
  };
  return std::ranges::equal(fresh.snapshot.queues | keys, running.snapshot.queues | keys) &&
         std::ranges::includes(fresh.snapshot.factories | keys, running.snapshot.factories | keys) &&
         std::ranges::equal(reads(*fresh.setup.config), reads(*running.setup.config), includes);
}

/// The service's configuration put to the same jobs and slots, so that only the file makes a difference.
std::optional<StatusReport> running_on_same_inputs(const StatusReport& status, const Path& state_dir,
                                                   cycle::Cycle fresh) {
  const auto latest = latest_record(status, state_dir);
  if (!latest || !answers_suffice(*fresh.input, *latest->second.cycle.input)) return std::nullopt;
  const auto& running = latest->second.cycle;
  auto memories = running.memories;
  for (const auto& [group, memory] : std::views::zip(running.input->setup.config->groups, memories)) {
    const auto& planned = fresh.input->setup.config->groups;
    const auto same = std::ranges::find(planned, group.name, &config::Group::name);
    if (same != planned.end()) memory = fresh.memories[same - planned.begin()];
  }
  const auto input = std::make_shared<cycle::CycleInput>(*fresh.input);
  input->setup = running.input->setup;
  input->orders = running.input->orders;
  fresh.skipped = running.skipped;
  fresh.input = input;
  fresh.memories = std::move(memories);
  cycle::Status replayed;
  replayed.config = input->setup.config;
  replayed.input = input;
  replayed.decisions = records::replay(fresh);
  return report::build_report(replayed);
}

std::string describe(const std::optional<PlannedRequest>& request) {
  if (!request) return "no request";
  const auto& [idle, max, proposed, down, not_sent] = *request;
  if (not_sent) return "not sent: " + *not_sent;
  return fmt::format("idle {}, max {}{}{}", idle, max,
                     proposed == Removal::no ? "" : fmt::format(", removal {}", proposed),
                     down ? ", down" : "");
}

void print_changes(const std::vector<RequestChange>& changes, bool json) {
  if (json) return print_json({{"changes", report::json_of(changes)}});
  for (const auto& [group, factory, entry, running, planned] : changes) {
    print_lines(
        wrap(fmt::format("group {} at {}: {} -> {}", group, entry, describe(running), describe(planned)), 0,
             terminal_width().value_or(default_width)));
  }
  std::cout << (changes.empty() ? "No request" : counted(std::ssize(changes), "request"))
            << " would change.\n";
}

void print_plan(const StatusReport& planned, bool json) {
  if (json) return print_json(to_json(planned));
  const auto width = terminal_width().value_or(default_width);
  print_lines(source_list(planned, width));
  print_lines(order_list(planned, width));
  print_lines(entry_tables(planned, {}, true, width));
  if (!planned.warnings.empty()) std::cout << '\n';
  for (const auto& warning : planned.warnings)
    print_lines(wrap("warning: " + warning, 0, terminal_width().value_or(unlimited)));
}

bool has_failed(const safety::SourceStatus& source) {
  return (source.proof() == nullptr || source.failure() != nullptr) && !source.ignored;
}

}  // namespace

ExitCode plan(const Invocation& invocation, bool diff) {
  const auto running = diff ? daemon::fetch_status(invocation.state_dir) : StatusReport{};
  if (!running) return give_up(running.error());
  if (diff && !invocation.policy && runs_with(*running, *invocation.config)) {
    print_changes({}, invocation.json);
    return success;
  }
  cycle::CyclePtr fresh;
  const auto outcome = daemon::dry_run(invocation.config, cycle::Mode::plan,
                                       [&](cycle::CyclePtr cycle) { fresh = std::move(cycle); });
  if (!outcome) return give_up(outcome.error());
  const auto planned = report::build_report(*outcome);
  const bool failed = std::ranges::any_of(outcome->sources | std::views::values, has_failed);
  if (!diff) {
    print_plan(planned, invocation.json);
    return failed ? runtime_failure : success;
  }

  const auto same_inputs =
      failed ? std::nullopt : running_on_same_inputs(*running, invocation.state_dir, *fresh);
  if (!same_inputs)
    warn("this is against the service's last cycle, so jobs that came or went since show too");
  print_changes(changes_between(same_inputs.value_or(*running), planned), invocation.json);
  return failed ? give_up("a source fails with this file; see `glidepath plan`") : success;
}

}  // namespace glidepath::cli
