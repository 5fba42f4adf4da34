#include "report/accounting/usage_report.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::accounting {
namespace {

using By = UsageQuestion::By;

Usage asked_for(const Usage& usage, const UsageQuestion& question) {
  Usage chosen{.known_seconds = usage.known_seconds};
  for (const auto& [where, use] : usage.core_seconds) {
    if (!question.scope.covers(where.group, {}, where.site)) continue;
    chosen.core_seconds[{question.by == By::site ? all_names : where.group,
                         question.has_rows_of_groups() ? all_names : where.site}] += use;
  }
  for (const auto& [group, waits] : usage.waits) {
    if (question.has_waits() && question.scope.covers(group, {}, {})) chosen.waits[group] = waits;
  }
  return chosen;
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

Result<UsageReport> usage_report(const UsageStore& store, const UsageQuestion& question, UnixTime now) {
  UsageReport report{.whole = {start_of_hour(now - question.since.count()), now}};
  const bool has_parts = question.by == By::day || question.by == By::hour;
  const auto length = (question.by == By::day ? 24 : 1) * seconds_per_hour;
  auto unreadable = store.read(report.whole.from, now, [&](UnixTime hour, const Usage& usage) {
    const auto chosen = asked_for(usage, question);
    report.whole.usage += chosen;
    if (has_parts) part_at(hour, length, report).usage += chosen;
  });
  if (!unreadable) return std::unexpected(unreadable.error());
  report.unreadable = *std::move(unreadable);
  if (!report.parts.empty()) part_at(now, length, report);
  if (question.has_waits()) list_every_group(report);
  return report;
}

}  // namespace glidepath::accounting
