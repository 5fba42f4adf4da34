#include "explain/explain.hpp"

#include <algorithm>
#include <iostream>
#include <ranges>

#include "cli/control.hpp"
#include "cli/errands.hpp"
#include "cli/hindsight.hpp"
#include "cli/survey.hpp"
#include "cli/tables.hpp"
#include "condor/reads.hpp"
#include "records/shelf.hpp"

namespace glidepath::cli {
namespace {

using explain::Account;

/// The cycle that a question is about.
struct Subject {
  service::Cycle cycle;
  std::optional<Count> record;
  std::vector<std::string> caveats;
  explain::Unsent unsent{};
};

explain::Unsent unsent_in(const Json& status) {
  explain::Unsent unsent;
  for (const auto& group : status.at("groups")) {
    for (const auto& entry : group.at("entries")) {
      if (const auto& why = entry.at("not_sent"); why.is_string())
        unsent[{group.at("name"), {.collector = entry.at("factory"), .name = entry.at("entry")}}] = why;
    }
  }
  return unsent;
}

Result<Subject> from_record(const records::Shelf& shelf, Count number) {
  auto record = shelf.record(number);
  if (!record) return std::unexpected(record.error());
  record->cycle.decisions = records::replay(record->cycle);
  std::vector<std::string> caveats;
  if (!records::differences(*record, *record->cycle.decisions).empty()) {
    caveats.push_back(fmt::format(
        "recomputing this cycle gives other requests than were sent; see `glidepath replay {}`", number));
  }
  return Subject{std::move(record->cycle), number, caveats};
}

Result<Subject> choose_cycle(const Invocation& invocation, std::optional<Count> record) {
  const auto& config = *invocation.config;
  const auto shelf = records::Shelf::open(config.state_dir);
  if (record) return shelf.and_then([&](const auto& opened) { return from_record(opened, *record); });

  const auto status = fetch_status(config.state_dir);
  if (config.records_megabytes > 0 && shelf && !shelf->items().empty() && status) {
    auto latest = from_record(*shelf, shelf->items().rbegin()->first);
    // Recording may have stopped, as on a full disk.
    const auto oldest =
        Now::from_system().unix_time - (3 * config.interval + config.safety.query_timeout).count();
    if (latest && latest->cycle.observation->now.unix_time >= oldest) {
      latest->unsent = unsent_in(*status);
      return latest;
    }
  }
  service::CyclePtr fresh;
  const auto report = survey(invocation.config, service::Mode::plan,
                             [&](service::CyclePtr cycle) { fresh = std::move(cycle); });
  if (!report) return std::unexpected(report.error());
  std::vector<std::string> caveats{
      "no running service has recorded a cycle lately, so this one was planned just now, behind the closed "
      "gate of a fresh start"};
  for (const auto& [source, standing] : report->sources) {
    if (const auto* failure = standing.failure())
      caveats.push_back(fmt::format("{} is failing: {}", source.label(), failure->detail));
  }
  return Subject{*fresh, std::nullopt, caveats, unsent_in(Json::parse(service::to_json(*report)))};
}

/// A record names one job of each shape, which may have left the queue since.
QueuePtr recorded_job(const QueuePtr& queue, const std::string& id) {
  if (!queue) return nullptr;
  const auto shape = std::ranges::find(queue->shapes, id, &JobShape::example);
  if (shape == queue->shapes.end()) return nullptr;
  return std::make_shared<Queue>(queue->attributes, std::vector{*shape});
}

/// The job of this id on each schedd that has one. What cannot be asked goes into `caveats`.
std::map<std::string, QueuePtr> find_job(const config::Config& live, const Question& question,
                                         Subject& subject) {
  const auto& seen = *subject.cycle.observation;
  std::map<std::string, QueuePtr> found;
  std::vector<std::string> to_ask;
  for (const auto& [schedd, queue] : seen.sight.queues) {
    if (!question.schedd.empty() && question.schedd != schedd) continue;
    if (auto job = question.record ? recorded_job(queue, question.job) : nullptr) {
      found[schedd] = std::move(job);
    } else {
      to_ask.push_back(schedd);
    }
  }
  if (to_ask.empty()) return found;

  Errands errands;
  const auto session = [&] {
    return condor::Session(errands.context(), live.pool.token_dir, live.safety.query_timeout);
  };
  std::size_t member = 0;
  const auto pool = errands.run(condor::read_pool(session(), std::make_shared<config::Config>(live), member));
  if (!pool) {
    subject.caveats.push_back("cannot find the schedds, as the pool collector is failing: " +
                              pool.error().detail);
    return found;
  }
  std::vector<Task<Answer<QueuePtr>>> reads;
  for (const auto& schedd : to_ask) {
    const auto ad = (*pool)->schedds.find(schedd);
    reads.push_back(condor::read_job(session(),
                                     ad == (*pool)->schedds.end() ? ScheddAddress{} : ad->second.address,
                                     seen.setup.config->job_attributes(), question.job));
  }
  for (const auto& [schedd, queue] : std::views::zip(to_ask, errands.run_all(std::move(reads)))) {
    if (!queue)
      subject.caveats.push_back(fmt::format("cannot ask schedd {}: {}", schedd, queue.error().detail));
    if (queue && !(*queue)->shapes.empty()) found[schedd] = *queue;
  }
  return found;
}

void print(const Subject& subject, const std::map<std::string, std::vector<Account>>& by_topic) {
  const auto time = format_time(subject.cycle.observation->now.unix_time);
  std::cout << (subject.record
                    ? fmt::format("Cycle {} at {} (record {})\n", subject.cycle.number, time, *subject.record)
                    : fmt::format("Planned at {}\n", time));
  for (const auto& [topic, accounts] : by_topic) {
    for (const auto& [group, heading, steps] : accounts) {
      std::cout << '\n' << printable(fmt::format("{}: group {} {}", topic, group, heading)) << '\n';
      std::vector<std::vector<std::string>> rows;
      rows.reserve(steps.size());
      for (const auto& step : steps) rows.push_back({"  " + step.subject, step.result, step.why});
      if (!rows.empty()) print_table(rows);
    }
  }
}

Json to_json(const Subject& subject, const std::map<std::string, std::vector<Account>>& by_topic) {
  auto list = Json::array();
  for (const auto& [topic, accounts] : by_topic) {
    for (const auto& [group, heading, steps] : accounts) {
      auto json = Json::array();
      for (const auto& step : steps)
        json.push_back({{"subject", step.subject}, {"result", step.result}, {"why", step.why}});
      list.push_back({{"about", topic}, {"group", group}, {"summary", heading}, {"steps", std::move(json)}});
    }
  }
  return {{"time", format_time(subject.cycle.observation->now.unix_time)},
          {"record", or_null(subject.record)},
          {"warnings", subject.caveats},
          {"explanations", std::move(list)}};
}

std::string no_such_entry(const demand::Sight& sight, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [collector, offers] : sight.factories) {
    for (const auto& entry : offers->entries) names.push_back(entry->id.short_name());
  }
  return fmt::format("no Factory that answered offers an entry '{}'{}", name,
                     names.empty() ? "" : fmt::format("; did you mean '{}'?", nearest(name, names)));
}

}  // namespace

ExitCode explain(const Invocation& invocation, const Question& question) {
  auto subject = choose_cycle(invocation, question.record);
  if (!subject) return give_up(subject.error());
  const auto& cycle = subject->cycle;
  const auto& [group, entry] = question.scope;
  if (!group.empty() &&
      !std::ranges::contains(cycle.decisions->config->groups, group, &config::Group::name)) {
    give_up(fmt::format("there is no enabled group '{}'", group));
    return bad_usage;
  }

  std::map<std::string, std::vector<Account>> by_topic;
  if (!question.job.empty()) {
    for (const auto& [schedd, job] : find_job(*invocation.config, question, *subject)) {
      by_topic[fmt::format("Job {} on {}", question.job, schedd)] =
          explain::job(cycle, question.scope, schedd, job, subject->unsent);
    }
  } else if (auto accounts = explain::entry(cycle, question.scope, subject->unsent); !accounts.empty()) {
    by_topic["Entry " + entry] = std::move(accounts);
  }

  for (const auto& caveat : subject->caveats) std::cerr << "warning: " << printable(caveat) << '\n';
  if (by_topic.empty()) {
    if (question.job.empty()) return give_up(no_such_entry(cycle.observation->sight, entry));
    return give_up(fmt::format(
        "no schedd that we read{} shows a job {} that is idle or running; no other job asks for pilots",
        question.schedd.empty() ? "" : " under that name", question.job));
  }
  if (invocation.json) {
    std::cout << dump(to_json(*subject, by_topic), 2) << '\n';
  } else {
    print(*subject, by_topic);
  }
  return success;
}

}  // namespace glidepath::cli
