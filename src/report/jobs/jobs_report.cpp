#include "report/jobs/jobs_report.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>

#include "report/build_report.hpp"
#include "report/jobs/verdicts.hpp"

namespace glidepath::report {
namespace {

constexpr std::size_t most_rows_of_an_owner = 50;  // With one verdict.
constexpr std::size_t most_causes = 10;
constexpr std::size_t most_owners_of_a_cause = 3;

void include(std::optional<WaitingSince>& since, const std::optional<WaitingSince>& other) {
  if (!other) return;
  const auto known = since.value_or(*other);
  since = {std::min(known.time, other->time), known.or_earlier || other->or_earlier};
}

/// A shape's time and example are known to be a lot's only if the lot is all of it.
void add_to(JobRow& row, const JudgedJobs& jobs, UnixTime now) {
  const auto& shape = *jobs.shape;
  const auto& counts = shape.counts;
  const bool is_whole = shape.idle_in(jobs.lot) == counts.idle;
  row.count += jobs.count;
  if (is_whole && !row.example) row.example = {shape.example, *jobs.schedd};
  if (is_whole && shape.idle_since.time != 0)
    return include(row.since, {{shape.idle_since.time, shape.idle_since.or_earlier}});
  const auto all_have_waited = counts.idle_1h == counts.idle    ? very_long_wait
                               : counts.idle_10m == counts.idle ? long_wait
                                                                : Seconds{0};
  include(row.since, {{now - all_have_waited.count(), true}});
}

class RowTally {
 public:
  explicit RowTally(const cycle::CycleInput& input) : input_(input) {}

  void add(const JudgedJobs& jobs) {
    if (jobs.queue != queue_) owner_column_ = (queue_ = jobs.queue)->column_of("Owner");
    const auto owner = owner_column_ ? std::string_view(jobs.shape->cells[*owner_column_]) : "";
    // Texts are kept once, so their addresses tell them apart.
    const auto [place, is_new] =
        places_.try_emplace({jobs.verdict, owner, jobs.why.data(), jobs.group.data()}, rows_.size());
    if (is_new)
      rows_.emplace_back(jobs.group,
                         JobRow{jobs.verdict, 0, jobs.owner(), jobs.why_in(*input_.setup.config), {}, {}});
    add_to(rows_[place->second].second, jobs, input_.now.unix_time);
  }

  JobsReport finish() && {
    JobsReport report{{input_.now.unix_time}, {}};
    std::map<std::tuple<JobVerdict, std::optional<std::string>, std::string>, JobRow> distinct;
    for (auto& [group, row] : rows_) {
      report.by_group[{std::string(group), row.verdict}] += row.count;
      const auto [same, is_new] = distinct.try_emplace({row.verdict, row.owner, row.why}, row);
      if (!is_new) merge(same->second, row);
    }
    report.rows = std::ranges::to<std::vector>(distinct | std::views::values | std::views::as_rvalue);
    return report;
  }

  static void merge(JobRow& row, const JobRow& other) {
    row.count += other.count;
    include(row.since, other.since);
    if (!row.example) row.example = other.example;
  }

 private:
  const cycle::CycleInput& input_;
  const Queue* queue_ = nullptr;
  std::optional<std::size_t> owner_column_;
  boost::unordered_flat_map<std::tuple<JobVerdict, std::string_view, const void*, const void*>, std::size_t>
      places_;
  std::vector<std::pair<std::string_view, JobRow>> rows_;  // Each with its group.
};

void sort_worst_first(std::vector<JobRow>& rows) {
  std::ranges::stable_sort(rows, std::greater{},
                           [](const JobRow& row) { return std::pair(row.verdict, row.count); });
}

/// One user's thousands of unlike jobs must not bury the others' rows. The rows must be sorted.
void fold_long_tails(std::vector<JobRow>& rows) {
  struct Tail {
    std::size_t rows = 0;
    std::size_t place = 0;
  };
  std::map<std::pair<JobVerdict, std::optional<std::string>>, Tail> tails;
  std::vector<JobRow> kept;
  for (auto& row : rows) {
    auto& tail = tails[{row.verdict, row.owner}];
    if (++tail.rows <= most_rows_of_an_owner) {
      tail.place = kept.size();
      kept.push_back(std::move(row));
    } else {
      RowTally::merge(kept[tail.place], row);
      kept[tail.place].why = "for many other reasons; `glidepath explain --job` gives each job's";
    }
  }
  rows = std::move(kept);
  sort_worst_first(rows);
}

/// The rows must be sorted.
VerdictTotal total_of(JobVerdict verdict, std::span<const JobRow> rows) {
  VerdictTotal total{verdict};
  boost::unordered_flat_map<std::string_view, std::size_t> places;
  for (const auto& row : rows) {
    if (row.verdict != verdict) continue;
    total.count += row.count;
    include(total.since, row.since);
    const auto [place, is_new] = places.try_emplace(row.why, total.causes.size());
    auto& cause = is_new ? total.causes.emplace_back(0, row.why) : total.causes[place->second];
    cause.count += row.count;
    include(cause.since, row.since);
    if (!cause.example) cause.example = row.example;
    if (++cause.owner_count <= static_cast<Count>(most_owners_of_a_cause))
      cause.owners.emplace_back(row.owner, row.count);
  }
  total.cause_count = std::ssize(total.causes);
  std::ranges::stable_sort(total.causes, std::greater{}, &JobCause::count);
  total.causes.resize(std::min(total.causes.size(), most_causes));
  return total;
}

std::vector<std::string> unseen_schedds(const Snapshot& snapshot) {
  auto unseen = snapshot.ignored_schedds;
  for (const auto& [schedd, queue] : snapshot.queues) {
    if (!queue) unseen.insert(schedd);
  }
  return {unseen.begin(), unseen.end()};
}

void add_as_last_seen(RowTally& tally, const std::string& schedd, const Observations::LastQueue& last,
                      const std::optional<std::string>& only_owner, Texts& texts) {
  const auto why =
      texts.keep(fmt::format("schedd {} cannot be read; it had them at {}", schedd, format_time(last.time)));
  for (const auto& shape : last.queue->shapes) {
    if (only_owner && last.queue->owner_of(shape) != only_owner) continue;
    for_each_lot(shape, [&](std::uint32_t lot, Count idle) {
      tally.add({&schedd, last.queue.get(), &shape, lot, JobVerdict::unknown, idle, {}, why});
    });
  }
}

}  // namespace

JobsReport build_jobs_report(const cycle::Status& status, const Observations& observed,
                             const std::optional<std::string>& owner) {
  const auto& input = *status.input;
  auto verdicts = judge_jobs(input, *status.decisions, observed.problems, owner);
  RowTally tally(input);
  for (const auto& jobs : verdicts.jobs) tally.add(jobs);
  auto unseen = unseen_schedds(input.snapshot);
  for (const auto& schedd : unseen) {
    if (const auto last = observed.last_queues.find(schedd); last != observed.last_queues.end())
      add_as_last_seen(tally, schedd, last->second, owner, verdicts.texts);
  }

  auto report = std::move(tally).finish();
  auto& summary = report.summary;
  sort_worst_first(report.rows);
  for (const auto verdict : all_values<JobVerdict> | std::views::reverse)
    summary.count += summary.verdicts.emplace_back(total_of(verdict, report.rows)).count;
  fold_long_tails(report.rows);
  // A pool collector that fails or is young may not have told us of every schedd.
  summary.complete = unseen.empty() && input.snapshot.pool && !input.snapshot.pool->young;
  summary.unseen_schedds = std::move(unseen);
  return report;
}

}  // namespace glidepath::report
