#include "report/jobs/unmatched.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "demand/match_index.hpp"
#include "report/explain/clauses.hpp"

namespace glidepath::report {
namespace {

constexpr std::size_t groups_named = 3;

void append_cells(std::string& key, const JudgedJobs& jobs, const AttributeNames& names) {
  for (const auto column : jobs.queue->columns_of(names))
    key.append(jobs.shape->cells[column]).push_back('\0');
}

/// The job's values, but not the entries': those differ from one to the next.
std::string failure_of(const Expression& clause, Verdict verdict, const Ad& job) {
  const auto values = clause.references().job | std::views::transform([&](const std::string& name) {
                        return fmt::format("job.{} = {:.200}", name, job[name].literal());
                      });
  return fmt::format("{} {}{}{}", demand::quoted_clause(clause.text()),
                     verdict == Verdict::error ? "ends in error" : "does not hold",
                     values.empty() ? "" : " with ", fmt::join(values, ", "));
}

}  // namespace

std::string_view UnmatchedJobs::why_no_group(const JudgedJobs& jobs) {
  auto reading = decisions_.config->groups |
                 std::views::filter([&](const auto& group) { return group.schedds.include(*jobs.schedd); });
  std::string key;
  for (const auto& group : reading | std::views::take(groups_named))
    append_cells(key.append(group.name).append(1, '\0'), jobs, group.jobs.references().own);
  const auto others = std::ranges::distance(reading) - static_cast<Count>(groups_named);
  auto& why = known_[fmt::format("{} {}", others, key)];
  if (!why.empty()) return why;
  if (key.empty()) return why = "no group reads their schedd";
  if ((tests_left_ -= 10) < 0) return why = "no group takes them; `glidepath explain --job` names the clause";

  const auto job = jobs.queue->ad_of(*jobs.shape);
  std::vector<std::string> causes;
  for (const auto& group : reading | std::views::take(groups_named))
    causes.push_back(
        fmt::format("in {}, {:.700}", group.name, explain::failing_clause(group.jobs.at(now_), job)));
  if (others > 0) causes.push_back("likewise in " + counted(others, "other group"));
  return why = texts_.keep(fmt::format("no group takes them: {}", fmt::join(causes, "; ")));
}

std::string_view UnmatchedJobs::why_no_entry(const JudgedJobs& jobs, const GroupDecision& group) {
  auto key = group.group->name + '\n';
  append_cells(key, jobs, group.group->match.references().job);
  append_cells(key, jobs, {"RequestCpus"});
  auto& why = known_[key];
  if (why.empty()) why = texts_.keep(explain_match(jobs.queue->ad_of(*jobs.shape), group));
  return why;
}

std::string UnmatchedJobs::explain_match(const Ad& job, const GroupDecision& group) {
  if (group.entries.empty()) return "`entries` selects no entry";
  if ((tests_left_ -= std::ssize(group.entries)) < 0)
    return "they match no entry; `glidepath explain --job` names the clause";
  const auto& [clauses, entries] = match_of(group);
  const Operand of_job(demand::present(job, group.group->match.references().job));
  std::map<std::pair<const Expression*, Verdict>, std::string> failures;
  Matcher matcher;
  const auto cause_at = [&](const Operand& entry, const EntryPlan& plan) -> std::string {
    for (const auto& clause : clauses) {
      const auto verdict = matcher.test(clause, of_job, entry);
      if (verdict == Verdict::yes) continue;
      auto& failure = failures[{&clause, verdict}];
      return failure.empty() ? failure = failure_of(clause, verdict, job) : failure;
    }
    return plan.most_cpus ? fmt::format("RequestCpus = {} fits no pilot", job["RequestCpus"].literal())
                          : "no job is taken, for want of GLIDEIN_CPUS or since `entries` leaves it out,";
  };
  demand::CauseTally tally;
  for (const auto& [entry, plan] : std::views::zip(entries, group.plan->entries))
    tally.add(cause_at(entry, plan), plan.entry->id.short_name());
  return tally.text();
}

const UnmatchedJobs::Match& UnmatchedJobs::match_of(const GroupDecision& group) {
  const auto [found, is_new] = matches_.try_emplace(&group);
  if (!is_new) return found->second;
  const auto match = group.group->match.at(now_);
  found->second.clauses = match.clauses();
  for (const auto& plan : group.plan->entries)
    found->second.entries.emplace_back(demand::present(plan.entry->ad, match.references().entry));
  return found->second;
}

}  // namespace glidepath::report
