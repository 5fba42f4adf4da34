#include "condor/job_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace glidepath::condor {
namespace {

constexpr Count ids_in_a_cluster = Count{1} << 31U;

Count number_of(JobId job) { return job.cluster * ids_in_a_cluster + job.process; }

/// At each of the `edges`, being in the set changes to its opposite.
std::string search(std::span<const Count> edges, bool is_in_at_first) {
  if (edges.empty()) return is_in_at_first ? "true" : "false";
  const auto half = edges.size() / 2;
  return fmt::format("(ClusterId*{}+ProcId<{}?{}:{})", ids_in_a_cluster, edges[half],
                     search(edges.first(half), is_in_at_first),
                     search(edges.subspan(half + 1), is_in_at_first == (half % 2 == 1)));
}

}  // namespace

JobId JobId::of(const Row& row) {
  const auto part = [&](std::size_t column) {
    return std::clamp<Count>(row[column].integer().value_or(0), 0, ids_in_a_cluster - 1);
  };
  return {part(0), part(1)};
}

void JobSet::add_cluster(Count cluster) { add({cluster, 0}, {cluster, ids_in_a_cluster - 1}); }

void JobSet::add(JobId first, JobId last) {
  auto run = runs_.upper_bound(first);
  if (run != runs_.begin() && number_of(std::prev(run)->second) + 1 >= number_of(first)) --run;
  for (; run != runs_.end() && number_of(run->first) <= number_of(last) + 1; run = runs_.erase(run)) {
    first = std::min(first, run->first);
    last = std::max(last, run->second);
  }
  runs_.emplace(first, last);
}

void JobSet::keep_only_runs_with(std::span<const JobId> jobs) {
  std::erase_if(runs_, [&](const auto& run) {
    const auto job = std::ranges::lower_bound(jobs, run.first);
    return job == jobs.end() || *job > run.second;
  });
}

bool JobSet::contains(JobId job) const {
  const auto next = runs_.upper_bound(job);
  return next != runs_.begin() && job <= std::prev(next)->second;
}

std::string JobSet::constraint() const {
  std::vector<Count> edges;
  for (const auto& [first, last] : runs_) edges.insert(edges.end(), {number_of(first), number_of(last) + 1});
  return search(edges, false);
}

}  // namespace glidepath::condor
