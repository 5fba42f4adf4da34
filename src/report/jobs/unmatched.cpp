#include "report/jobs/unmatched.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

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
  if (--kinds_to_explain_ < 0) return why = "no group takes them; `glidepath explain --job` names the clause";

  const auto job = jobs.queue->ad_of(*jobs.shape);
  std::vector<std::string> causes;
  for (const auto& group : reading | std::views::take(groups_named))
    causes.push_back(fmt::format("in {}, {:.700}", group.name,
                                 explain::failing_clause(group.jobs.at(input_.now.unix_time), job)));
  if (others > 0) causes.push_back("likewise in " + counted(others, "other group"));
  return why = texts_.keep(fmt::format("no group takes them: {}", fmt::join(causes, "; ")));
}

std::string_view UnmatchedJobs::why_no_entry(const JudgedJobs& jobs, const GroupDecision& group) {
  auto key = group.group->name + '\n';
  append_cells(key, jobs, group.group->match.references().job);
  append_cells(key, jobs, {"RequestCpus"});
  auto& why = known_[key];
  if (!why.empty()) return why;
  if (--kinds_to_explain_ < 0) return why = "they match no entry; `glidepath explain --job` names the clause";
  return why = texts_.keep(
             matches_.try_emplace(&group, group, input_).first->second.explain(*jobs.queue, *jobs.shape));
}

UnmatchedJobs::Match::Match(const GroupDecision& group, const cycle::CycleInput& input)
    : clauses_(group.group->match.at(input.now.unix_time).clauses()) {
  std::vector<Ad> ads;
  const auto add = [&](demand::EntryNames& names, const Entry& entry) {
    names.add(entry);
    ads.push_back(demand::present(entry.ad, group.group->match.references().entry));
  };
  std::set<const Entry*> selected;
  for (const auto& plan : group.plan->entries) {
    add(selected_, *plan.entry);
    selected.insert(plan.entry.get());
    takes_jobs_.push_back(plan.most_cpus.has_value());
  }
  for (const auto& [collector, offered] : input.snapshot.factories) {
    for (const auto& entry : offered->entries) {
      if (group.group->factories.contains(collector) && !selected.contains(entry.get()))
        add(left_out_, *entry);
    }
  }
  for (const auto& clause : clauses_) indexes_.emplace_back(clause, ads);
}

std::string UnmatchedJobs::Match::explain(const Queue& queue, const JobShape& shape) {
  const auto job = queue.ad_of(shape);
  const auto of_selected = [&](EntrySet entries) {
    entries.resize(selected_.size());
    return entries;
  };
  demand::CauseTally tally(selected_);
  auto matching = ~EntrySet(selected_.size() + left_out_.size());
  for (auto&& [clause, index] : std::views::zip(clauses_, indexes_)) {
    std::vector<std::string_view> cells;
    for (const auto column : queue.columns_of(clause.references().job))
      cells.emplace_back(shape.cells[column]);
    const auto outcome = index.test(cells, matching);
    tally.add(failure_of(clause, Verdict::error, job), of_selected(matching & outcome.error));
    tally.add(failure_of(clause, Verdict::no, job), of_selected(matching - outcome.yes - outcome.error));
    matching &= outcome.yes;
  }
  tally.add(fmt::format("RequestCpus = {} fits no pilot", job["RequestCpus"].literal()),
            of_selected(matching) & takes_jobs_);
  tally.add("no job is taken, for want of GLIDEIN_CPUS or since `entries` leaves it out,",
            of_selected(matching) - takes_jobs_);

  auto why = selected_.size() > 0 ? tally.text() : "`entries` selects no entry";
  (matching >>= selected_.size()).resize(left_out_.size());
  if (matching.all() && matching.size() > 1) return why + "; they match all that `entries` leaves out";
  return matching.none()
             ? why
             : fmt::format("{}; they match {}, which `entries` leaves out", why, left_out_.of(matching));
}

}  // namespace glidepath::report
