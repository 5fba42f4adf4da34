#include "report/accounting/job_claims.hpp"

#include <ranges>

namespace glidepath::accounting {
namespace {

/// Its keys point into the queues, so that nothing is copied for each job.
using ClaimTally = boost::unordered_flat_map<std::pair<const config::Group*, std::string_view>, Use>;

/// A stranger's name must not pass for a row of ours, such as `(idle)`.
UsageKey key_of_account(const config::Group* group, std::string name) {
  if (name.starts_with('(') || name.starts_with('\\')) name.insert(0, 1, '\\');
  return {group != nullptr ? group->name : other_names, {}, std::move(name)};
}

void tally_queue(const Queue& queue, LivePilots& pilots, ClaimTally& owners, ClaimTally& projects) {
  const auto owner = queue.column_of("Owner");
  for (const auto& shape : queue.shapes) {
    for (std::size_t job = 0; job < shape.running_on.size(); ++job) {
      const auto claim = pilots.claim(shape.running_on[job], queue, shape);
      if (!claim) continue;
      if (owner) owners[{claim->place->group, shape.cells[*owner]}] += claim->use;
      if (job >= shape.projects.size()) continue;
      if (const auto& project = queue.projects[shape.projects[job]])
        projects[{claim->place->group, *project}] += claim->use;
    }
  }
}

}  // namespace

void add_job_claims(const Snapshot& snapshot, LivePilots& pilots, Accounts& accounts) {
  ClaimTally owners;  // By the literal.
  ClaimTally projects;
  for (const auto& queue : snapshot.queues | std::views::values) {
    if (queue) tally_queue(*queue, pilots, owners, projects);
  }
  for (const auto& [key, use] : owners) {
    auto name = account_name(Value::from_literal(key.second)).value_or("");
    if (!name.empty()) accounts.owners.core_seconds[key_of_account(key.first, std::move(name))] += use;
  }
  for (const auto& [key, use] : projects)
    accounts.projects.core_seconds[key_of_account(key.first, std::string(key.second))] += use;
}

}  // namespace glidepath::accounting
