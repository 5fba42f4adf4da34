#include "report/accounting/usage_report.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::accounting {
namespace {

using By = UsageQuestion::By;

UsageKey row_for(const UsageKey& key, const UsageQuestion& question) {
  if (question.has_rows_of_accounts())
    return {all_names, all_names, key.account.empty() ? no_name : key.account};
  return {question.by == By::site ? all_names : key.group,
          question.has_rows_of_groups() ? all_names : key.site};
}

void add_asked_for(const Usage& usage, const UsageQuestion& question, Usage& sum) {
  sum += {.known_seconds = usage.known_seconds,
          .gpus_known_seconds = usage.gpus_known_seconds,
          .absent_known_seconds = usage.absent_known_seconds};
  for (const auto& [key, use] : usage.core_seconds) {
    if (question.scope.covers(key.group, {}, key.site)) sum.core_seconds[row_for(key, question)] += use;
  }
  for (const auto& [group, waits] : usage.waits) {
    if (question.has_waits() && question.scope.covers(group, {}, {})) sum.waits[group] += waits;
  }
}

/// Adds rows for what no job was seen to hold, so that all add up to the sites' total.
UsageRows with_the_rest(UsageRows of_jobs, const UsageRows& of_sites) {
  const auto [all, named] = std::pair(total_of(of_sites), total_of(of_jobs));
  const auto rest = [](double whole, double part) { return whole - part > whole * 1e-12 ? whole - part : 0; };
  const auto add = [&](const char* name, const Use& use) {
    if (use != Use{}) of_jobs[{all_names, all_names, name}] = use;
  };
  add(unknown_name, {.busy = rest(all.busy, named.busy), .busy_gpus = rest(all.busy_gpus, named.busy_gpus)});
  add(idle_name, {.idle = all.idle, .retiring = all.retiring, .free_gpus = all.free_gpus});
  add(absent_name, {.absent = all.absent, .absent_gpus = all.absent_gpus});
  return of_jobs;
}

Result<UsageReport> divide_by_jobs(UsageReport report, const UsageFiles& files, const UsageQuestion& question,
                                   const TimeRanges& known) {
  Usage of_jobs;
  for (const auto range : known) {
    const auto losses = files.read(
        range, Span::month, [&](TimeRange, const Usage& usage) { add_asked_for(usage, question, of_jobs); });
    if (!losses) return std::unexpected(losses.error());
    report.unreadable.insert(report.unreadable.end(), losses->reasons.begin(), losses->reasons.end());
  }
  auto& rows = report.whole.usage.core_seconds;
  report.jobs_exceed_sites = total_of(of_jobs.core_seconds).busy > total_of(rows).busy * (1 + 1e-9);
  rows = with_the_rest(std::move(of_jobs.core_seconds), rows);
  return report;
}

/// Adds parts up to the one that holds `time`, so that those of which nothing is stored show as unknown.
Period& part_at(UnixTime time, UnixTime length, UsageReport& report) {
  auto& parts = report.parts;
  while (parts.empty() || parts.back().until <= std::min(time, report.whole.until - 1)) {
    const auto from = parts.empty() ? time - time % length : parts.back().until;
    parts.push_back({std::max(from, report.whole.from), std::min(from + length, report.whole.until)});
  }
  return parts.back();
}

/// A group has a row in every period, whether it had only slots, only jobs or nothing there.
void list_every_group(UsageReport& report) {
  auto& whole = report.whole.usage;
  for (const auto& where : whole.core_seconds | std::views::keys) {
    if (where.group != all_names && where.group != other_names) whole.waits.try_emplace(where.group);
  }
  for (auto& part : report.parts) {
    for (const auto& group : whole.waits | std::views::keys) part.usage.waits.try_emplace(group);
  }
}

}  // namespace

Result<TimeRange> UsageQuestion::range_at(UnixTime now) const {
  constexpr UnixTime week = 7 * 24 * seconds_per_hour;
  if (has_rows_of_jobs() && scope.names_entries())
    return fail("--site cannot go with --by {}, since those hours are kept for each group alone", by);
  if (since > now) return fail("the period begins at {}, which is still to come", format_time(*since));
  const auto end = std::min(until.value_or(now), now);
  const auto begin = since.value_or(end - week);
  if (until && *until <= begin)
    return fail("the period ends at {}, and begins at {}", format_time(*until), format_time(begin));
  return TimeRange{start_of_hour(std::max<UnixTime>(begin, 0)),
                   std::min(start_of_hour(end + seconds_per_hour - 1), now)};
}

Result<UsageReport> usage_report(const UsageStore& store, const UsageQuestion& question, TimeRange range) {
  UsageReport report{.whole = {range.from, range.until}};
  range.until = start_of_hour(range.until + seconds_per_hour - 1);
  const auto span = question.by == By::hour ? Span::hour : question.by == By::day ? Span::day : Span::month;
  const auto length = (question.by == By::day ? 24 : 1) * seconds_per_hour;
  TimeRanges known;
  auto losses = store.sites().read(range, span, [&](TimeRange stored, const Usage& usage) {
    if (known.empty() || known.back().until < stored.from) known.push_back(stored);
    known.back().until = std::max(known.back().until, stored.until);
    add_asked_for(usage, question, report.whole.usage);
    if (question.has_parts()) add_asked_for(usage, question, part_at(stored.from, length, report).usage);
  });
  if (!losses) return std::unexpected(losses.error());
  report.unreadable = std::move(losses->reasons);
  if (!report.parts.empty()) part_at(report.whole.until, length, report);
  if (question.has_waits()) list_every_group(report);
  if (!question.has_rows_of_jobs()) return report;

  // An hour that the sites' files have lost is unknown in every report.
  for (const auto lost : losses->ranges) cut_out(known, lost);
  return divide_by_jobs(std::move(report), question.by == By::owner ? store.owners() : store.projects(),
                        question, known);
}

}  // namespace glidepath::accounting
