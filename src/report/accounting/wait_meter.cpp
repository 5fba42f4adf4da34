#include "report/accounting/wait_meter.hpp"

#include <algorithm>
#include <ranges>

#include "demand/shapes.hpp"

namespace glidepath::accounting {
namespace {

/// Asks a group's `jobs` once for each set of the values that it reads.
class JobSelector {
 public:
  explicit JobSelector(Expression jobs) : jobs_(std::move(jobs)) {}

  void add_starts(const Queue& queue, const std::vector<StartedJobs>& starts, Waits& waits) {
    const auto columns = queue.columns_of(jobs_.references().own);
    for (const auto& started : starts) {
      if (!selects(queue, *started.shape, columns)) continue;
      for (const auto waited : started.waits) waits.add_start(waited.transform(&Seconds::count));
    }
  }

 private:
  bool selects(const Queue& queue, const JobShape& shape, const std::vector<std::size_t>& columns) {
    if (demand::reads_any(jobs_.references().own, shape.unreadable)) return false;
    std::string cells;
    for (const auto column : columns) cells.append(shape.cells[column]).push_back('\0');
    const auto [answer, is_new] = answers_.try_emplace(std::move(cells));
    if (is_new) answer->second = jobs_.test(queue.ad_of(shape)) == Verdict::yes;
    return answer->second;
  }

  Expression jobs_;
  std::map<std::string, bool> answers_;
};

Waits starts_in(const config::Group& group, const cycle::CycleInput& input,
                const StartFinder::BySchedd& starts) {
  Waits waits;
  JobSelector selector(group.jobs.at(input.now.unix_time));
  for (const auto& [schedd, jobs] : starts) {
    if (group.schedds.include(schedd)) selector.add_starts(*input.snapshot.queues.at(schedd), jobs, waits);
  }
  return waits;
}

/// Whether all of its schedds answered in this cycle and in the one before.
bool saw_all_jobs(const config::Group& group, const Snapshot& snapshot, const StartFinder::BySchedd& starts) {
  return snapshot.has_all_jobs_of(group) &&
         std::ranges::all_of(snapshot.queues | std::views::keys, [&](const std::string& schedd) {
           return starts.contains(schedd) || !group.schedds.include(schedd);
         });
}

}  // namespace

std::map<UnixTime, WaitsByGroup> WaitMeter::advance(const cycle::CycleInput& input,
                                                    const Decisions& decisions) {
  const auto lap = stopwatch_.lap(input);
  const auto starts = finder_.advance(input.snapshot);
  const auto earlier = std::exchange(idle_, {});
  std::map<UnixTime, WaitsByGroup> hours;
  for (const auto& decided : decisions.groups) {
    const auto& group = *decided.group;
    auto& unknown = unknown_seconds_[group.name];
    const bool sees = decided.plan->visibility != Visibility::blind;
    if (sees) {
      idle_[group.name] = decided.plan->jobs.counts.idle;
      total_.try_emplace(group.name);
    }
    const auto before = earlier.find(group.name);
    if (!sees || before == earlier.end() || !lap.is_short) {
      unknown += lap.seconds;
      continue;
    }
    const bool is_whole = saw_all_jobs(group, input.snapshot, starts);
    if (!is_whole) unknown += lap.seconds;
    hours[lap.by_hour.begin()->first][group.name] = starts_in(group, input, starts);
    for (const auto& [hour, seconds] : lap.by_hour) {
      auto& waits = hours[hour][group.name];
      (is_whole ? waits.known_seconds : waits.partial_seconds) = seconds;
      waits.idle_job_seconds = before->second * seconds;
      total_[group.name] += waits;
    }
  }
  return hours;
}

}  // namespace glidepath::accounting
