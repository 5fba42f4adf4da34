#include <algorithm>
#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/running_service.hpp"
#include "cli/status/text.hpp"
#include "cli/status/values.hpp"
#include "cli/tables.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/dry_run.hpp"
#include "report/status_json.hpp"

namespace glidepath::cli {
namespace {

/// What a file decides of one request. The gate's part is left out, since a plan's gate is always closed.
using Requests = std::map<GroupEntry, Json>;

Requests requests_in(const Json& status) {
  Requests requests;
  for (const auto& group : status.at("groups")) {
    for (const auto& entry : group.at("entries")) {
      const auto is_stranded = [](const Json& problem) {
        return kind_of_problem(problem) == health::ProblemKind::stranded;
      };
      if (entry.at("idle_jobs").is_null() && std::ranges::any_of(entry.at("problems"), is_stranded)) continue;
      requests[{group.at("name"), EntryId{entry.at("factory"), entry.at("entry")}}] = {
          {"idle", entry.at("request").at("idle")},
          {"max", entry.at("request").at("max")},
          {"proposed", entry.at("proposed")},
          {"down", entry.at("down")},
          {"not_sent", entry.at("not_sent")}};
    }
  }
  return requests;
}

/// Whether answers that were read for the file also hold all that the service's configuration reads.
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
std::optional<Requests> requests_on_same_inputs(const Json& status, const Path& state_dir,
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
  const auto decisions = records::replay(fresh);

  Requests requests;
  for (const auto& group : decisions->groups) {
    for (const auto& entry : group.entries) {
      requests[{group.group->name, entry.id()}] = {{"idle", entry.idle},
                                                   {"max", entry.max},
                                                   {"proposed", to_string(entry.plan->removal.level)},
                                                   {"down", entry.plan->down},
                                                   {"not_sent", or_null(entry.not_sent)}};
    }
  }
  return requests;
}

/// The numbers of a request that is not sent make no difference.
bool is_same(const Json& before, const Json& after) {
  if (before.is_null() || after.is_null()) return false;
  return before["not_sent"].is_null() ? before == after : before["not_sent"] == after["not_sent"];
}

Json changes_between(const Requests& running, const Requests& planned) {
  std::map<GroupEntry, std::pair<Json, Json>> pairs;
  for (const auto& [where, request] : running) pairs[where].first = request;
  for (const auto& [where, request] : planned) pairs[where].second = request;
  auto changes = Json::array();
  for (const auto& [where, pair] : pairs) {
    if (is_same(pair.first, pair.second)) continue;
    changes.push_back({{"group", where.first},
                       {"factory", where.second.collector},
                       {"entry", where.second.name},
                       {"running", pair.first},
                       {"planned", pair.second}});
  }
  return changes;
}

std::string describe(const Json& request) {
  if (request.is_null()) return "no request";
  if (!request["not_sent"].is_null()) return "not sent: " + cell(request["not_sent"]);
  return fmt::format(
      "idle {}, max {}{}{}", cell(request["idle"]), cell(request["max"]),
      removal_named(request["proposed"]) == Removal::no ? "" : ", removal " + cell(request["proposed"]),
      request["down"] ? ", down" : "");
}

void print_changes(const Json& changes, bool json) {
  if (json) {
    std::cout << dump({{"changes", changes}}, 2) << '\n';
    return;
  }
  const auto width = terminal_width().value_or(default_width);
  for (const auto& change : changes) {
    print_lines(wrap(fmt::format("group {} at {}: {} -> {}", cell(change["group"]), cell(change["entry"]),
                                 describe(change["running"]), describe(change["planned"])),
                     0, width));
  }
  std::cout << (changes.empty() ? "No request" : counted(std::ssize(changes), "request"))
            << " would change.\n";
}

void print_plan(const Json& planned, bool json) {
  if (json) {
    std::cout << dump(planned, 2) << '\n';
    return;
  }
  const auto width = terminal_width().value_or(default_width);
  print_lines(source_list(planned, width));
  print_lines(order_list(planned, width));
  print_lines(entry_tables(planned, {}, true, width));
  if (!planned["warnings"].empty()) std::cout << '\n';
  for (const auto& warning : planned["warnings"])
    print_lines(wrap("warning: " + cell(warning), 0, terminal_width().value_or(unlimited)));
}

bool has_failed(const safety::SourceStatus& source) {
  return (source.proof() == nullptr || source.failure() != nullptr) && !source.ignored;
}

}  // namespace

ExitCode plan(const Invocation& invocation, bool diff) {
  Json running;
  if (diff) {
    const auto status = daemon::fetch_status(invocation.state_dir);
    if (!status) return give_up(status.error());
    running = *status;
    if (!invocation.policy && runs_with(running, *invocation.config)) {
      print_changes(Json::array(), invocation.json);
      return success;
    }
  }
  cycle::CyclePtr fresh;
  const auto outcome = daemon::dry_run(invocation.config, cycle::Mode::plan,
                                       [&](cycle::CyclePtr cycle) { fresh = std::move(cycle); });
  if (!outcome) return give_up(outcome.error());
  const auto planned = Json::parse(report::to_json(*outcome));
  const bool failed = std::ranges::any_of(outcome->sources | std::views::values, has_failed);
  if (!diff) {
    print_plan(planned, invocation.json);
    return failed ? runtime_failure : success;
  }

  const auto same_inputs =
      failed ? std::nullopt : requests_on_same_inputs(running, invocation.state_dir, *fresh);
  if (!same_inputs)
    warn("this is against the service's last cycle, so jobs that came or went since show too");
  print_changes(changes_between(same_inputs.value_or(requests_in(running)), requests_in(planned)),
                invocation.json);
  return failed ? give_up("a source fails with this file; see `glidepath plan`") : success;
}

}  // namespace glidepath::cli
