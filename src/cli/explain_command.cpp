#include <algorithm>
#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/explain_output.hpp"
#include "cli/monitor_client.hpp"
#include "cli/running_service.hpp"
#include "condor/blocking_runner.hpp"
#include "condor/reads.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/dry_run.hpp"
#include "records/record_store.hpp"
#include "report/explain/clauses.hpp"

namespace glidepath::cli {
namespace {

/// The cycle that a question is about.
struct Subject {
  cycle::Cycle cycle;
  std::optional<Count> record;
  std::vector<std::string> caveats{};
  health::Problems problems{};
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

/// Problems are not recorded, and a publish may have failed since the record, or beside a fresh plan.
void add_what_the_service_knows(const report::StatusReport& status, Subject& subject) {
  SkippedEntries not_sent;
  for (const auto& group : status.groups) {
    for (const auto& row : group.entries.value()) {
      const GroupEntry where{group.name, {row.factory, row.entry}};
      if (!row.problems.empty()) subject.problems[where].problems = row.problems;
      if (row.not_sent) not_sent[where] = *row.not_sent;
    }
  }
  const auto decisions = std::make_shared<Decisions>(*subject.cycle.decisions);
  decisions->mark_not_sent(not_sent);
  subject.cycle.decisions = decisions;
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
  if (subject) add_what_the_service_knows(*status, *subject);
  if (subject && !runs_with(*status, *invocation.config)) {
    subject->caveats.push_back(
        fmt::format("{} differs from the file that the running service loaded, and this explains {}; "
                    "`glidepath plan --diff` "
                    "shows what a reload would change",
                    invocation.config_file.string(), latest ? "the service's" : "the changed one"));
  }
  return subject;
}

/// A record names one job of each shape, which may have left the queue since. If the shape has unlike ads, it
/// does not say which is that job's.
QueuePtr recorded_examples(const Queue& queue, const JobSelection& which) {
  const auto examples =
      std::make_shared<Queue>(queue.attributes, std::vector<JobShape>{}, queue.read_by_start);
  for (const auto& shape : queue.shapes) {
    if (!which.covers(shape.example) || shape.idle_in(0) != shape.counts.idle) continue;
    auto& job = examples->shapes.emplace_back(shape.cells, shape.unreadable, shape.example);
    (shape.counts.idle > 0 ? job.counts.idle : job.counts.running) = 1;
    if (shape.counts.idle > 0 && !shape.ads.empty()) job.ads.emplace_back(shape.ads.front().ad, 1);
  }
  return examples;
}

void ask_schedds(const config::ConfigPtr& live, const cycle::CycleInput& seen, const JobSelection& which,
                 std::span<const std::string> schedds, explain::FoundJobs& found) {
  if (schedds.empty()) return;
  condor::BlockingRunner runner;
  const auto session = [&] { return condor::Session::for_pool(runner.context(), *live); };
  condor::PoolMemory memory;
  const auto pool = runner.run(condor::read_pool(session(), live, memory));
  if (!pool)
    return found.failures.push_back("cannot find the schedds, as the pool collector is failing: " +
                                    pool.error().detail);
  std::vector<Task<SourceResult<SelectedJobs>>> reads;
  for (const auto& schedd : schedds) {
    const auto ad = (*pool)->schedds.find(schedd);
    auto [wanted, for_start] = explain::reading_as_in(seen, schedd);
    reads.push_back(condor::read_selected_jobs(
        session(), ad == (*pool)->schedds.end() ? ScheddAddress{} : ad->second.address, std::move(wanted),
        std::move(for_start), which));
  }
  for (const auto& [schedd, jobs] : std::views::zip(schedds, runner.run_all(std::move(reads))))
    found.add(schedd, jobs);
}

/// For a past cycle, a job is taken from the record if it can be, and a cluster if it has left the queue.
explain::FoundJobs find_jobs(const config::ConfigPtr& live, const Question& question,
                             const cycle::CycleInput& seen) {
  const auto& which = question.job.value();
  std::map<std::string, QueuePtr> recorded;
  std::vector<std::string> to_ask;
  for (const auto& [schedd, queue] : seen.snapshot.queues) {
    if (!question.covers_schedd(schedd)) continue;
    if (auto examples = question.record && queue ? recorded_examples(*queue, which) : nullptr;
        examples && !examples->shapes.empty())
      recorded[schedd] = std::move(examples);
    if (!which.process || !recorded.contains(schedd)) to_ask.push_back(schedd);
  }
  explain::FoundJobs found;
  ask_schedds(live, seen, which, to_ask, found);
  for (const auto& [schedd, examples] : recorded) {
    auto& jobs = found.by_schedd[schedd];
    if (jobs.live && !jobs.live->shapes.empty()) continue;
    jobs = {examples};
    if (!which.process)
      found.failures.push_back(
          fmt::format("of the cluster on {}, only the jobs that the record names are counted", schedd));
  }
  if (question.record && recorded.empty() &&
      std::ranges::all_of(found.by_schedd, [](const auto& each) { return each.second.live->shapes.empty(); }))
    found.failures.emplace_back("it is not idle or running now, and a record names only some of its jobs");
  return found;
}

ExitCode tell(const explain::Answer& answer, std::string_view moment, const Invocation& invocation,
              const Question& question) {
  for (const auto& warning : answer.warnings) warn(printable(warning));
  if (answer.explanations.empty() && answer.jobs.empty()) return give_up(printable(answer.note));
  if (invocation.json) {
    std::cout << to_json(answer, 2) << '\n';
  } else {
    print_answer(answer, moment, !question.is_about_jobs() || question.all || question.scope.names_entries());
  }
  const bool could_not_ask = !answer.jobs.empty() && answer.jobs.front().state == explain::JobState::unknown;
  return could_not_ask ? runtime_failure : success;
}

ExitCode explain_through_monitor(const Invocation& invocation, const Question& question) {
  if (question.record) return give_up("only the service's user and root may read the records");
  const auto answer = answer_from_monitor(invocation.url.value(), question);
  if (!answer) return give_up(answer.error());
  return tell(*answer, fmt::format("Cycle {} at {}", answer->cycle, answer->time), invocation, question);
}

}  // namespace

ExitCode explain(const Invocation& invocation, const Question& question) {
  if (invocation.url) return explain_through_monitor(invocation, question);
  const auto subject = choose_cycle(invocation, question.record);
  if (!subject) return give_up(subject.error());
  const auto& [cycle, record, caveats, problems] = *subject;
  const auto& scope = question.scope;
  if (const auto mistake = explain::no_such_group(*cycle.decisions->config, scope)) {
    give_up(*mistake);
    return bad_usage;
  }

  const auto found =
      question.job ? find_jobs(invocation.config, question, *cycle.input) : explain::FoundJobs{};
  auto answer = question.is_about_jobs() ? explain::jobs(cycle, problems, question, found)
                                         : explain::entry(cycle, problems, scope);
  answer.record = record;
  std::ranges::copy(caveats, std::back_inserter(answer.warnings));
  if (question.record && question.is_about_jobs())
    answer.warnings.emplace_back("site problems are not recorded, so these verdicts leave them out");
  return tell(answer,
              record ? fmt::format("Cycle {} at {} (record {})", cycle.number, answer.time, *record)
                     : "Planned at " + answer.time,
              invocation, question);
}

}  // namespace glidepath::cli
