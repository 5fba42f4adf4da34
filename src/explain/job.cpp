#include <fmt/ranges.h>

#include <algorithm>

#include "explain/clauses.hpp"
#include "explain/explain.hpp"

namespace glidepath::explain {
namespace {

/// Why the planner passed the job over at an entry.
std::string obstacle(const config::Group& group, const Ad& job, const demand::EntryPlan& plan) {
  if (auto clause = failing_clause(group.match, job, plan.entry->ad); !clause.empty()) return clause;
  if (plan.down && group.limits.ignore_down_entries) return "it is down, and ignore_down_entries is set";
  if (!plan.evidence->jobs.skipped_job.empty()) return "the job is skipped";
  const auto cpus = demand::cpus_of(plan.entry->ad);
  if (!cpus) return "its GLIDEIN_CPUS and GLIDEIN_ESTIMATED_CPUS give no number of cores";
  return fmt::format("RequestCpus = {}, and its nodes have {} cores", job["RequestCpus"].literal(), *cpus);
}

Account account_for(const demand::Brief& brief, const demand::Scope& scope, const std::string& schedd,
                    const Unsent& unsent) {
  const auto& group = brief.group;
  const auto only = [&](std::string heading) { return Account{group.name, std::move(heading)}; };
  if (!group.schedds.include(schedd)) return only(fmt::format("does not read schedd {}", schedd));
  const auto plan = demand::plan_group(brief, {});
  if (plan.view == demand::View::blind) return only("is blind: the pool collector is failing");

  const auto& queue = *brief.sight.queues.at(schedd);
  const auto job = queue.ad_of(queue.shapes.front());
  if (plan.jobs.counts.idle + plan.jobs.counts.running == 0) {
    return only("does not take it: in `jobs`, " + failing_clause(group.jobs, job));
  }
  const auto skipped =
      std::ranges::find_if(plan.warnings, [](const auto& each) { return each.starts_with("skipped job"); });
  if (skipped != plan.warnings.end()) return only(*skipped);

  Account account{group.name, {}};
  Count matching = 0;
  for (const auto& each : plan.entries) {
    const auto& jobs = each.evidence->jobs;
    matching += jobs.shapes;
    if (!scope.covers(group.name, each.entry->id)) continue;
    std::string remark = each.down ? "but it is down" : "";
    if (jobs.idle_on_curbed_schedds > 0) remark = "but its schedd is curbed, so it asks for no pilot";
    if (const auto why = unsent.find({group.name, each.entry->id}); why != unsent.end())
      remark = "but no request is sent there: " + why->second;
    account.steps.push_back(jobs.shapes > 0 ? Step{each.entry->id.name, "matches", remark}
                                            : Step{each.entry->id.name, "no", obstacle(group, job, each)});
  }
  std::ranges::stable_partition(account.steps, [](const Step& step) { return step.result == "matches"; });
  account.heading = fmt::format("takes it, and it matches {} of {} entries", matching, plan.entries.size());
  return account;
}

}  // namespace

std::vector<Account> job(const service::Cycle& cycle, const demand::Scope& scope, const std::string& schedd,
                         const QueuePtr& job, const Unsent& unsent) {
  const auto& seen = *cycle.observation;
  auto sight = seen.sight;
  sight.queues = {{schedd, job}};
  std::vector<Account> accounts;
  for (const auto& each : seen.setup.config->groups) {
    if (!scope.group.empty() && scope.group != each.name) continue;
    const auto group = demand::with_clock_stopped(each, seen.now.unix_time);
    accounts.push_back(account_for({*seen.setup.config, group, sight, seen.orders, seen.now.unix_time}, scope,
                                   schedd, unsent));
  }
  return accounts;
}

}  // namespace glidepath::explain
