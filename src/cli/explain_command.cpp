#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/running_service.hpp"
#include "cli/status/text.hpp"
#include "cli/tables.hpp"
#include "condor/blocking_runner.hpp"
#include "condor/reads.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/dry_run.hpp"
#include "model/slot_ad.hpp"
#include "records/record_store.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::cli {
namespace {

/// The cycle that a question is about.
struct Subject {
  cycle::Cycle cycle;
  std::optional<Count> record;
  std::vector<std::string> caveats{};
};

Subject from_record(Count number, records::Record record) {
  const auto decisions = record.cycle.decisions = records::replay(record.cycle);
  std::vector<std::string> caveats;
  if (!records::differences(record, *decisions).empty()) {
    caveats.push_back(fmt::format(
        "recomputing this cycle gives other requests than were sent{}; see `glidepath replay {}`",
        records::newer_rules_explain(record, *decisions) ? ", because of rules that are newer than the record"
                                                         : "",
        number));
  }
  return {std::move(record.cycle), number, caveats};
}

Result<Subject> from_dry_run(const config::ConfigPtr& config) {
  cycle::CyclePtr fresh;
  const auto outcome =
      daemon::dry_run(config, cycle::Mode::plan, [&](cycle::CyclePtr cycle) { fresh = std::move(cycle); });
  if (!outcome) return std::unexpected(outcome.error());
  Subject subject{*fresh, std::nullopt};
  subject.caveats.emplace_back(
      "no running service has recorded a cycle lately, so this one was planned just now, behind the closed "
      "gate of a fresh start");
  for (const auto& [source, status] : outcome->sources) {
    if (const auto* failure = status.failure())
      subject.caveats.push_back(fmt::format("{} is failing: {}", source.label(), failure->detail));
  }
  return subject;
}

Result<Subject> choose_cycle(const Invocation& invocation, std::optional<Count> number) {
  if (number) {
    return records::RecordStore::open(invocation.state_dir)
        .and_then([&](const auto& store) { return store.record(*number); })
        .transform([&](records::Record record) { return from_record(*number, std::move(record)); });
  }
  const auto answer = daemon::status_of_any_version(invocation.state_dir);
  if (!answer) return from_dry_run(invocation.config);
  const auto status = daemon::read_status(*answer);
  if (!status) return std::unexpected(status.error());
  auto latest =
      invocation.config->records_megabytes > 0 ? latest_record(*status, invocation.state_dir) : std::nullopt;
  auto subject =
      latest ? from_record(latest->first, std::move(latest->second)) : from_dry_run(invocation.config);
  if (subject && !runs_with(*status, *invocation.config)) {
    subject->caveats.push_back(
        fmt::format("{} differs from the file that the running service loaded, and this explains {}; "
                    "`glidepath plan --diff` "
                    "shows what a reload would change",
                    invocation.config_file.string(), latest ? "the service's" : "the changed one"));
  }
  return subject;
}

/// A record names one job of each shape, which may have left the queue since.
QueuePtr recorded_job(const QueuePtr& queue, const std::string& id) {
  if (!queue) return nullptr;
  const auto shape = std::ranges::find(queue->shapes, id, &JobShape::example);
  if (shape == queue->shapes.end()) return nullptr;
  return std::make_shared<Queue>(queue->attributes, std::vector{*shape}, queue->read_by_start);
}

explain::FoundJobs find_job(const config::ConfigPtr& live, const Question& question,
                            const cycle::CycleInput& seen) {
  explain::FoundJobs found;
  std::vector<std::string> to_ask;
  for (const auto& [schedd, queue] : seen.snapshot.queues) {
    if (!question.schedd.empty() && question.schedd != schedd) continue;
    if (auto job = question.record ? recorded_job(queue, question.job) : nullptr) {
      found.by_schedd[schedd] = std::move(job);
    } else {
      to_ask.push_back(schedd);
    }
  }
  if (!question.schedd.empty() && !seen.snapshot.queues.contains(question.schedd))
    found.caveats.push_back(fmt::format("no group reads a schedd {}", question.schedd));
  if (to_ask.empty()) return found;

  condor::BlockingRunner runner;
  const auto session = [&] { return condor::Session::for_pool(runner.context(), *live); };
  condor::PoolMemory memory;
  const auto pool = runner.run(condor::read_pool(session(), live, memory));
  if (!pool) {
    found.caveats.push_back("cannot find the schedds, as the pool collector is failing: " +
                            pool.error().detail);
    return found;
  }
  std::vector<Task<SourceResult<QueuePtr>>> reads;
  for (const auto& schedd : to_ask) {
    const auto ad = (*pool)->schedds.find(schedd);
    auto of_pilots = (*pool)->read_by_start;
    if (const auto& queue = seen.snapshot.queues.at(schedd))
      of_pilots.merge(AttributeNames(queue->read_by_start));
    reads.push_back(
        condor::read_job(session(), ad == (*pool)->schedds.end() ? ScheddAddress{} : ad->second.address,
                         seen.setup.config->job_attributes(),
                         read_by_start(*seen.setup.config, schedd, std::move(of_pilots)), question.job));
  }
  for (const auto& [schedd, queue] : std::views::zip(to_ask, runner.run_all(std::move(reads))))
    found.add(schedd, queue);
  return found;
}

/// The last column wraps under itself, or goes on a line of its own where there is no room for that.
void print_explanation(const explain::Explanation& explanation, std::size_t width) {
  const auto& [about, group, summary, steps] = explanation;
  std::cout << '\n';
  print_lines(wrap(printable(fmt::format("{}: group {} {}", about, group, summary)), 0, width));
  Rows rows;
  for (const auto& step : steps)
    rows.push_back({"  " + printable(step.subject), printable(step.result), "|"});
  for (const auto lines = table(rows); const auto& [line, step] : std::views::zip(lines, steps)) {
    const auto column = line.size() - 1;
    const bool beside = column + 30 <= width;
    auto why = wrap(printable(step.why), beside ? column : 6, width);
    if (beside && !why.empty()) {
      why.front().replace(0, column, line, 0, column);
    } else {
      print_lines(wrap(trim(std::string_view(line).substr(0, column)), 2, width));
    }
    print_lines(why);
  }
}

Lines reason_lines(const explain::EntryGroup& reason, std::size_t width) {
  constexpr std::size_t most_named = 3;
  const auto& [group, matches, why, example, entries] = reason;
  const auto what = counted(std::ssize(entries), "entry", "entries");
  auto lines = wrap(printable(matches ? fmt::format("group {}: matches {} {}", group, what, why)
                                      : fmt::format("group {}: no match at {}: {}", group, what, why)),
                    2, width);
  if (!example.empty())
    lines += wrap(fmt::format("at {}, {:.300}", entries.front(), printable(example)), 6, width);
  return lines += wrap(fmt::format("{}{}", fmt::join(entries | std::views::take(most_named), ", "),
                                   entries.size() > most_named ? ", ..." : ""),
                       6, width);
}

/// The reasons that hold for the most entries, and then the groups that do not take the job at all.
void print_reasons(const explain::JobVerdict& job, const explain::Answer& answer, std::size_t width) {
  constexpr std::size_t most = 6;
  std::vector<Lines> reasons;
  reasons.reserve(job.reasons.size());
  for (const auto& reason : job.reasons) reasons.push_back(reason_lines(reason, width));
  std::map<std::string, std::vector<std::string>> groups_by_summary;
  for (const auto& each : answer.explanations) {
    if (each.about == job.about && each.steps.empty())
      groups_by_summary[printable(each.summary)].push_back(each.group);
  }
  for (const auto& [summary, groups] : groups_by_summary)
    reasons.push_back(wrap(fmt::format("group {}: {}", fmt::join(groups, ", "), summary), 2, width));
  for (const auto& lines : reasons | std::views::take(most)) print_lines(lines);
  if (reasons.size() > most)
    std::cout << fmt::format("  and {} more; see --group or --all\n", reasons.size() - most);
}

void print_answer(const explain::Answer& answer, Count cycle, const Question& question) {
  const auto width = terminal_width().value_or(unlimited);
  const bool each_entry = question.job.empty() || question.all || question.scope.names_entries();
  for (const auto& job : answer.jobs) {
    print_lines(wrap(printable(fmt::format("{}: {}", job.about, job.verdict)), 0, width));
    if (!each_entry) print_reasons(job, answer, width);
  }
  if (!answer.note.empty()) {
    std::cout << '\n';
    print_lines(wrap(answer.note, 0, terminal_width().value_or(default_width)));
  }
  std::cout << (answer.record
                    ? fmt::format("Cycle {} at {} (record {})\n", cycle, answer.time, *answer.record)
                    : fmt::format("Planned at {}\n", answer.time));
  if (!each_entry) return;
  for (const auto& explanation : answer.explanations) print_explanation(explanation, width);
}

std::string no_such_entry(const Snapshot& snapshot, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [collector, factory_ads] : snapshot.factories) {
    for (const auto& entry : factory_ads->entries) names.push_back(entry->id.short_name());
  }
  return fmt::format("no Factory that answered offers an entry '{}'{}", name,
                     names.empty() ? "" : fmt::format("; did you mean '{}'?", nearest(name, names)));
}

}  // namespace

ExitCode explain(const Invocation& invocation, const Question& question) {
  const auto subject = choose_cycle(invocation, question.record);
  if (!subject) return give_up(subject.error());
  const auto& cycle = subject->cycle;
  const auto& scope = question.scope;
  if (!scope.group.empty() &&
      !std::ranges::contains(cycle.decisions->config->groups, scope.group, &config::Group::name)) {
    give_up(fmt::format("there is no enabled group '{}'", scope.group));
    return bad_usage;
  }

  auto answer = question.job.empty() ? explain::entry(cycle, scope)
                                     : explain::job(cycle, scope, question.job,
                                                    find_job(invocation.config, question, *cycle.input));
  answer.record = subject->record;
  std::ranges::copy(subject->caveats, std::back_inserter(answer.warnings));
  for (const auto& warning : answer.warnings) warn(printable(warning));
  if (answer.explanations.empty())
    return give_up(question.job.empty() ? no_such_entry(cycle.input->snapshot, scope.entry) : answer.note);
  if (invocation.json) {
    std::cout << to_json(answer, 2) << '\n';
  } else {
    print_answer(answer, cycle.number, question);
  }
  return success;
}

}  // namespace glidepath::cli
