// `glidepath report`.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <ranges>
#include <set>
#include <span>

#include "cli/commands.hpp"
#include "cli/tables.hpp"

namespace glidepath::cli {
namespace {

using accounting::all_names;
using accounting::GroupSite;
using accounting::Period;
using accounting::UsageQuestion;
using accounting::UsageReport;
using accounting::Waits;

double hours(auto seconds) { return static_cast<double>(seconds) / accounting::seconds_per_hour; }
double wasted(const CoreUse& use) { return use.idle + use.retiring; }
bool was_seen(const Waits& waits) { return waits.known_seconds + waits.partial_seconds + waits.started > 0; }

std::span<const Period> periods_of(const UsageReport& report) {
  return report.parts.empty() ? std::span(&report.whole, 1) : std::span(report.parts);
}

std::vector<std::pair<GroupSite, CoreUse>> most_wasteful_first(const Period& period) {
  std::vector<std::pair<GroupSite, CoreUse>> rows(period.usage.core_seconds.begin(),
                                                  period.usage.core_seconds.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return wasted(row.second); });
  return rows;
}

CoreUse total_of(const Period& period) {
  CoreUse total;
  for (const auto& use : period.usage.core_seconds | std::views::values) total += use;
  return total;
}

/// Nothing if the pool was never seen.
std::optional<CoreUse> cores_of(const std::string& group, const Period& period) {
  if (period.usage.known_seconds == 0) return std::nullopt;
  CoreUse cores;
  for (const auto& [where, use] : period.usage.core_seconds) {
    if (where.group == group) cores += use;
  }
  return cores;
}

// ---- JSON, whose figures are also the CSV's

Json core_hours_json(const CoreUse& use) {
  return {{"busy_core_hours", hours(use.busy)},
          {"idle_core_hours", hours(use.idle)},
          {"retiring_core_hours", hours(use.retiring)},
          {"wasted_core_hours", hours(wasted(use))}};
}

Json waits_json(const Waits& waits, const Period& period) {
  // Of a part of the jobs, 0 says nothing.
  const auto if_seen = [&](auto figure) {
    return was_seen(waits) && (figure > 0 || waits.partial_seconds == 0) ? Json(figure) : Json();
  };
  const auto if_any = [](auto figure) { return figure ? Json(*figure) : Json(); };
  return {{"jobs_started", if_seen(waits.started)},
          {"jobs_measured", if_seen(waits.measured())},
          {"mean_wait_seconds", if_any(waits.mean())},
          {"median_wait_seconds", if_any(waits.percentile(50))},
          {"p95_wait_seconds", if_any(waits.percentile(95))},
          {"idle_job_hours", if_seen(hours(waits.idle_job_seconds))},
          {"jobs_unknown_hours", hours(period.seconds_beyond(waits.known_seconds))},
          {"jobs_partial_hours", hours(waits.partial_seconds)}};
}

Json period_json(const Period& period, const UsageQuestion& question) {
  auto rows = Json::array();
  for (const auto& [where, use] : most_wasteful_first(period)) {
    rows.push_back({{"group", where.group}, {"site", where.site}});
    rows.back().update(core_hours_json(use));
  }
  auto groups = question.has_waits() ? Json::array() : Json();
  for (const auto& [group, waits] : period.usage.waits) {
    groups.push_back({{"group", group}});
    groups.back().update(waits_json(waits, period));
  }
  const auto known = period.usage.known_seconds;
  return {{"from", format_time(period.from)},
          {"until", format_time(period.until)},
          {"known_seconds", known},
          {"unknown_seconds", period.seconds_beyond(known)},
          {"total", known > 0 ? core_hours_json(total_of(period)) : Json()},
          {"rows", std::move(rows)},
          {"waits", std::move(groups)}};
}

Json usage_json(const UsageReport& report, const UsageQuestion& question) {
  auto json = period_json(report.whole, question);
  json["periods"] = Json::array();
  for (const auto& part : report.parts) json["periods"].push_back(period_json(part, question));
  return json;
}

// ---- CSV

/// Quoted, and with a ' before what a spreadsheet would take for a formula.
std::string csv_text(std::string_view name) {
  const auto text = printable(name);
  std::string quoted = trim(text).find_first_of("=+-@") == 0 || text.starts_with('\t') ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_cell(const Json& value) {
  if (value.is_number_float()) return fmt::format("{:.4f}", value.get<double>());
  if (value.is_string()) return csv_text(value.get<std::string>());
  return value.is_null() ? "" : value.dump();
}

/// The fields of each line. A group that had jobs and no slots has one too, if the lines are groups.
std::vector<Json> csv_lines(const Period& period, bool with_waits) {
  std::vector<Json> lines;
  auto left = with_waits ? period.usage.waits : accounting::WaitsByGroup{};
  const auto add = [&](const GroupSite& where, const std::optional<CoreUse>& use) {
    auto& line = lines.emplace_back(Json{{"group", where.group}, {"site", where.site}});
    if (use) line.update(core_hours_json(*use));
    if (const auto waits = left.extract(where.group)) line.update(waits_json(waits.mapped(), period));
  };
  for (const auto& [where, use] : most_wasteful_first(period)) add(where, use);
  while (!left.empty()) add({left.begin()->first, all_names}, cores_of(left.begin()->first, period));
  if (lines.empty()) lines.push_back(Json::object());
  for (auto& line : lines) line["unknown_hours"] = hours(period.seconds_beyond(period.usage.known_seconds));
  return lines;
}

void print_csv(const UsageReport& report, const UsageQuestion& question) {
  std::vector<std::string> columns{"group",
                                   "site",
                                   "busy_core_hours",
                                   "idle_core_hours",
                                   "retiring_core_hours",
                                   "wasted_core_hours",
                                   "unknown_hours"};
  const bool with_waits = question.has_waits() && question.has_rows_of_groups();
  if (with_waits) {
    for (const auto fields = waits_json({}, {}); const auto& field : fields.items())
      columns.push_back(field.key());
  }
  std::cout << fmt::format("from,until,{}\n", fmt::join(columns, ","));
  for (const auto& period : periods_of(report)) {
    for (const auto& line : csv_lines(period, with_waits)) {
      std::cout << format_time(period.from) << ',' << format_time(period.until);
      for (const auto& column : columns) std::cout << ',' << csv_cell(line.value(column, Json()));
      std::cout << '\n';
    }
  }
}

// ---- Text

std::string in_hours(auto seconds) { return fmt::format("{:.1f}", hours(seconds)); }

std::string share_wasted(const CoreUse& use) {
  const auto all = use.busy + wasted(use);
  return all > 0 ? fmt::format("{:.0f}%", 100 * wasted(use) / all) : "-";
}

/// In its two largest units.
std::string roughly(double seconds) {
  const double unit = seconds < 3600 ? 1 : 60 * (seconds < 86400 ? 1 : 60);
  return format_duration(Seconds{std::llround(std::round(seconds / unit) * unit)});
}

Rows table_of_sites(const Period& period) {
  Rows rows{{"SITE", "GROUP", "BUSY", "IDLE", "RETIRING", "WASTED", "WASTE"}};
  const auto add = [&](const GroupSite& where, const CoreUse& use) {
    rows.push_back({where.site, where.group, in_hours(use.busy), in_hours(use.idle), in_hours(use.retiring),
                    in_hours(wasted(use)), share_wasted(use)});
  };
  add({all_names, all_names}, total_of(period));
  for (const auto& [where, use] : most_wasteful_first(period)) add(where, use);
  return rows;
}

using Cells = std::vector<std::string>;

Cells joined(Cells cells, const Cells& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

Cells wait_headings() { return {"STARTED", "MEAN", "MEDIAN", "95%", "JOB-HOURS", "UNKNOWN"}; }

Cells wait_cells(const Waits& waits, const Period& period) {
  const auto unknown = roughly(static_cast<double>(period.seconds_beyond(waits.known_seconds)));
  if (!was_seen(waits)) return {"?", "?", "?", "?", "?", unknown};
  const auto length = [&](auto seconds) -> std::string {
    if (seconds) return roughly(static_cast<double>(*seconds));
    return waits.started > 0 ? "?" : "-";
  };
  const bool is_partial = waits.partial_seconds > 0;
  const auto idle = (is_partial ? ">=" : "") + in_hours(waits.idle_job_seconds);
  return {figure(waits.started, is_partial),
          length(waits.mean()),
          length(waits.percentile(50)),
          length(waits.percentile(95)),
          is_partial && waits.idle_job_seconds == 0 ? "?" : idle,
          unknown};
}

Rows table_of_waits(const Period& period) {
  Rows rows{joined({"GROUP"}, wait_headings())};
  for (const auto& [group, waits] : period.usage.waits)
    rows.push_back(joined({group}, wait_cells(waits, period)));
  return rows;
}

Cells core_cells(const std::optional<CoreUse>& use) {
  if (!use) return {"?", "?", "?"};
  return {in_hours(use->busy), in_hours(wasted(*use)), share_wasted(*use)};
}

/// Each group's days or hours follow one another, so that a change shows down a column.
Rows table_of_parts(const UsageReport& report, const UsageQuestion& question) {
  const bool by_day = question.by == UsageQuestion::By::day;
  Rows rows{joined({"GROUP", by_day ? "DAY" : "HOUR", "BUSY", "WASTED", "WASTE"},
                   question.has_waits() ? wait_headings() : Cells{})};
  auto groups = std::ranges::to<std::set>(report.whole.usage.waits | std::views::keys);
  for (const auto& where : report.whole.usage.core_seconds | std::views::keys) groups.insert(where.group);
  for (const auto& group : groups) {
    for (const auto& part : report.parts) {
      auto row = joined({group, format_time(part.from).substr(0, by_day ? 10 : 16)},
                        core_cells(cores_of(group, part)));
      if (part.usage.waits.contains(group))
        row = joined(std::move(row), wait_cells(part.usage.waits.at(group), part));
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

void print_text(const UsageReport& report, const UsageQuestion& question) {
  const auto width = terminal_width().value_or(default_width);
  const auto say = [&](const std::string& text) { print_lines(wrap(text, 0, width)); };
  const auto show = [&](Rows rows) {
    for (const auto& lines : table_of_names(std::move(rows), width)) print_lines(lines);
  };
  const auto& whole = report.whole;
  say(fmt::format("Core-hours from {} to {}. For {} of that the pool was not seen, so its use is unknown.",
                  format_time(whole.from), format_time(whole.until),
                  format_duration(Seconds{whole.seconds_beyond(whole.usage.known_seconds)})));
  if (report.parts.empty() && whole.usage.known_seconds > 0) show(table_of_sites(whole));
  if (!whole.usage.waits.empty()) {
    if (report.parts.empty()) print_lines({""});
    say("How long the jobs that were seen to start had waited, and the JOB-HOURS that all jobs spent idle. "
        "In the "
        "UNKNOWN time, some or all of a group's jobs were not seen.");
    if (report.parts.empty()) show(table_of_waits(whole));
  }
  if (!report.parts.empty()) show(table_of_parts(report, question));
}

}  // namespace

ExitCode report_usage(const Invocation& invocation, const UsageQuestion& question, bool csv) {
  const auto report =
      usage_report(accounting::UsageStore(invocation.state_dir), question, Now::from_system().unix_time);
  if (!report) return give_up(report.error());
  for (const auto& why : report->unreadable) warn(why + "; that hour counts as unknown");
  if (invocation.json) {
    print_json(usage_json(*report, question));
  } else if (csv) {
    print_csv(*report, question);
  } else {
    print_text(*report, question);
  }
  return success;
}

}  // namespace glidepath::cli
