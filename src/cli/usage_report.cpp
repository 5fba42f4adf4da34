// `glidepath report`.

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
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
using accounting::Period;
using accounting::Usage;
using accounting::UsageKey;
using accounting::UsageQuestion;
using accounting::UsageReport;
using accounting::Use;
using accounting::Waits;

double hours(auto seconds) { return static_cast<double>(seconds) / accounting::seconds_per_hour; }
bool was_seen(const Waits& waits) { return waits.known_seconds + waits.partial_seconds + waits.started > 0; }

std::span<const Period> periods_of(const UsageReport& report) {
  return report.parts.empty() ? std::span(&report.whole, 1) : std::span(report.parts);
}

/// Accounts with the largest first, and all else with the most wasteful first.
std::vector<std::pair<UsageKey, Use>> rows_in_order(const Period& period) {
  std::vector<std::pair<UsageKey, Use>> rows(period.usage.core_seconds.begin(),
                                             period.usage.core_seconds.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) {
    const auto& [key, use] = row;
    return key.account.empty() ? use.wasted() + use.absent : use.cores();
  });
  return rows;
}

Use total_of(const Period& period) { return accounting::total_of(period.usage.core_seconds); }

/// Whether some hours of an owner or a project may be in a row that several share.
bool is_folded(const Period& period) {
  return period.usage.core_seconds.contains({all_names, all_names, accounting::other_names});
}

// These are nothing if they were never counted.
std::optional<double> absent_in(const Use& use, const Usage& usage) {
  return use.absent > 0 || usage.absent_known_seconds > 0 ? std::optional(hours(use.absent)) : std::nullopt;
}

std::optional<double> gpu_hours(double seconds, const Usage& usage) {
  return usage.gpus_known_seconds > 0 ? std::optional(hours(seconds)) : std::nullopt;
}

std::optional<double> cost_of(const UsageKey& tier, const Use& use) {
  const bool has_price = tier.account != accounting::no_name && (use.cost > 0 || use.unpriced == 0);
  return has_price ? std::optional(hours(use.cost)) : std::nullopt;
}

/// Nothing if the pool was never seen.
std::optional<Use> cores_of(const std::string& group, const Period& period) {
  if (period.usage.known_seconds == 0) return std::nullopt;
  Use cores;
  for (const auto& [where, use] : period.usage.core_seconds) {
    if (where.group == group) cores += use;
  }
  return cores;
}

// ---- JSON, whose figures are also the CSV's

Json core_hours_json(const Use& use, const Usage& usage) {
  return {{"busy_core_hours", hours(use.busy)},
          {"idle_core_hours", hours(use.idle)},
          {"retiring_core_hours", hours(use.retiring)},
          {"wasted_core_hours", hours(use.wasted())},
          {"absent_core_hours", or_null(absent_in(use, usage))},
          {"core_hours", hours(use.cores())},
          {"busy_gpu_hours", or_null(gpu_hours(use.busy_gpus, usage))},
          {"gpu_hours", or_null(gpu_hours(use.gpus(), usage))}};
}

Json row_json(const UsageKey& key, const std::optional<Use>& use, const Period& period,
              const UsageQuestion& question) {
  Json row{{"group", key.group}, {"site", key.site}};
  if (question.has_rows_of_accounts()) row[to_string(question.by)] = key.account;
  if (!use) return row;
  row.update(core_hours_json(*use, period.usage));
  if (question.by == UsageQuestion::By::tier)
    row.update({{"cost", or_null(cost_of(key, *use))}, {"unpriced_pilot_hours", hours(use->unpriced)}});
  return row;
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
  for (const auto& [key, use] : rows_in_order(period)) rows.push_back(row_json(key, use, period, question));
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
          {"absent_unknown_seconds", period.seconds_beyond(period.usage.absent_known_seconds)},
          {"gpus_unknown_seconds", period.seconds_beyond(period.usage.gpus_known_seconds)},
          {"folded", is_folded(period)},
          {"total", known > 0 ? core_hours_json(total_of(period), period.usage) : Json()},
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

bool lines_have_waits(const UsageQuestion& question) {
  return question.has_waits() && question.has_rows_of_groups();
}

/// The fields of each line. A group that had jobs and no slots has one too, if the lines are groups.
std::vector<Json> csv_lines(const Period& period, const UsageQuestion& question) {
  std::vector<Json> lines;
  const auto& usage = period.usage;
  auto left = lines_have_waits(question) ? usage.waits : accounting::WaitsByGroup{};
  const auto add = [&](const UsageKey& key, const std::optional<Use>& use) {
    auto& line = lines.emplace_back(row_json(key, use, period, question));
    if (const auto waits = left.extract(key.group)) line.update(waits_json(waits.mapped(), period));
  };
  for (const auto& [key, use] : rows_in_order(period)) add(key, use);
  while (!left.empty()) add({left.begin()->first, all_names}, cores_of(left.begin()->first, period));
  if (lines.empty()) lines.push_back(Json::object());
  for (auto& line : lines) {
    line.update({{"unknown_hours", hours(period.seconds_beyond(usage.known_seconds))},
                 {"absent_unknown_hours", hours(period.seconds_beyond(usage.absent_known_seconds))},
                 {"gpus_unknown_hours", hours(period.seconds_beyond(usage.gpus_known_seconds))}});
  }
  return lines;
}

/// A new column goes last, so that the released ones keep their places.
std::vector<std::string> csv_columns(const UsageQuestion& question) {
  std::vector<std::string> columns{"group", "site"};
  if (question.has_rows_of_accounts()) columns = {std::string(to_string(question.by))};
  columns.insert(columns.end(), {"busy_core_hours", "idle_core_hours", "retiring_core_hours",
                                 "wasted_core_hours", "unknown_hours"});
  if (lines_have_waits(question)) {
    for (const auto fields = waits_json({}, {}); const auto& field : fields.items())
      columns.push_back(field.key());
  }
  columns.insert(columns.end(), {"absent_core_hours", "core_hours", "busy_gpu_hours", "gpu_hours",
                                 "absent_unknown_hours", "gpus_unknown_hours"});
  if (question.by == UsageQuestion::By::tier) columns.insert(columns.end(), {"cost", "unpriced_pilot_hours"});
  return columns;
}

void print_csv(const UsageReport& report, const UsageQuestion& question) {
  const auto columns = csv_columns(question);
  std::cout << fmt::format("from,until,{}\n", fmt::join(columns, ","));
  for (const auto& period : periods_of(report)) {
    for (const auto& line : csv_lines(period, question)) {
      std::cout << format_time(period.from) << ',' << format_time(period.until);
      for (const auto& column : columns) std::cout << ',' << csv_cell(line.value(column, Json()));
      std::cout << '\n';
    }
  }
}

// ---- Text

std::string in_hours(auto seconds) { return fmt::format("{:.1f}", hours(seconds)); }

std::string in_tenths(std::optional<double> figure) { return figure ? fmt::format("{:.1f}", *figure) : "?"; }

std::string share_wasted(const Use& use) {
  const auto all = use.busy + use.wasted();
  return all > 0 ? fmt::format("{:.0f}%", 100 * use.wasted() / all) : "-";
}

/// In its two largest units.
std::string roughly(double seconds) {
  const double unit = seconds < 3600 ? 1 : 60 * (seconds < 86400 ? 1 : 60);
  return format_duration(Seconds{std::llround(std::round(seconds / unit) * unit)});
}

Rows table_of_sites(const Period& period) {
  Rows rows{{"SITE", "GROUP", "BUSY", "IDLE", "RETIRING", "WASTED", "WASTE", "ABSENT", "TOTAL", "GPU"}};
  const auto add = [&](const UsageKey& where, const Use& use) {
    rows.push_back({where.site, where.group, in_hours(use.busy), in_hours(use.idle), in_hours(use.retiring),
                    in_hours(use.wasted()), share_wasted(use), in_tenths(absent_in(use, period.usage)),
                    in_hours(use.cores()), in_tenths(gpu_hours(use.gpus(), period.usage))});
  };
  add({all_names, all_names}, total_of(period));
  for (const auto& [where, use] : rows_in_order(period)) add(where, use);
  return rows;
}

using Cells = std::vector<std::string>;

Cells joined(Cells cells, const Cells& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

Cells tier_cells(const UsageKey& tier, const Use& use, const Usage& usage) {
  const auto cost = cost_of(tier, use);
  // Each tier has units of its own.
  const bool has_units = tier.account != accounting::no_name && tier.account != all_names;
  return {in_hours(use.busy), in_hours(use.wasted()), in_tenths(absent_in(use, usage)),
          !has_units ? "-"
          : cost     ? fmt::format("{}{:.2f}", use.unpriced > 0 ? ">=" : "", *cost)
                     : "?"};
}

Rows table_of_accounts(const Period& period, UsageQuestion::By by) {
  const bool of_tiers = by == UsageQuestion::By::tier;
  Rows rows{joined({boost::to_upper_copy(std::string(to_string(by))), "CORE-HOURS", "GPU-HOURS"},
                   of_tiers ? Cells{"BUSY", "WASTED", "ABSENT", "COST"} : Cells{})};
  const auto add = [&](const UsageKey& key, const Use& use) {
    rows.push_back(
        joined({key.account, in_hours(use.cores()), in_tenths(gpu_hours(use.gpus(), period.usage))},
               of_tiers ? tier_cells(key, use, period.usage) : Cells{}));
  };
  add({all_names, all_names, all_names}, total_of(period));
  for (const auto& [key, use] : rows_in_order(period)) add(key, use);
  return rows;
}

/// What the rows that are no owner's, project's or tier's stand for, and what the figures leave out.
Lines notes_on(const Period& period, const UsageQuestion& question) {
  const auto& usage = period.usage;
  Lines notes;
  const auto note_row = [&](const char* name, std::string_view meaning) {
    if (usage.core_seconds.contains({all_names, all_names, name}))
      notes.push_back(fmt::format("{} is {}.", name, meaning));
  };
  const bool of_jobs = question.has_rows_of_jobs();
  note_row(accounting::no_name, of_jobs ? "jobs with no project" : "entries in no tier");
  note_row(accounting::unknown_name, of_jobs ? "busy cores whose job was not seen or could not be read"
                                             : "pilots at entries that no Factory was seen to offer");
  note_row(accounting::idle_name, "cores in the pool that no job held");
  note_row(accounting::other_names, "the smallest rows, folded together, so a small one here may be too low");
  if (total_of(period).absent > 0) {
    notes.push_back(
        fmt::format("{} is pilots that ran by their Factory's count and were not in the pool: starting, "
                    "failed or cut off.",
                    of_jobs ? accounting::absent_name : "ABSENT"));
  }
  const auto note_gap = [&](Count counted, std::string_view what) {
    if (counted < usage.known_seconds)
      notes.push_back(fmt::format("For a further {}, {}.",
                                  format_duration(Seconds{usage.known_seconds - counted}), what));
  };
  note_gap(usage.absent_known_seconds, "pilots that were not in the pool could not all be counted");
  note_gap(usage.gpus_known_seconds,
           "which a release before 0.5.0 stored, GPUs, owners and projects are unknown");
  return notes;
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

Cells core_cells(const std::optional<Use>& use) {
  if (!use) return {"?", "?", "?"};
  return {in_hours(use->busy), in_hours(use->wasted()), share_wasted(*use)};
}

/// Such a table is wide, so it has these only if they hold anything.
Cells further_cells(const Use& total, std::string absent, std::string gpus) {
  Cells cells;
  if (total.absent > 0) cells.push_back(std::move(absent));
  if (total.gpus() > 0) cells.push_back(std::move(gpus));
  return cells;
}

/// Each group's days or hours follow one another, so that a change shows down a column.
Rows table_of_parts(const UsageReport& report, const UsageQuestion& question) {
  const bool by_day = question.by == UsageQuestion::By::day;
  const auto total = total_of(report.whole);
  Rows rows{joined(joined({"GROUP", by_day ? "DAY" : "HOUR", "BUSY", "WASTED", "WASTE"},
                          further_cells(total, "ABSENT", "GPU")),
                   question.has_waits() ? wait_headings() : Cells{})};
  auto groups = std::ranges::to<std::set>(report.whole.usage.waits | std::views::keys);
  for (const auto& where : report.whole.usage.core_seconds | std::views::keys) groups.insert(where.group);
  for (const auto& group : groups) {
    for (const auto& part : report.parts) {
      const auto seen = cores_of(group, part);
      const auto use = seen.value_or(Use{});
      auto row = joined({group, format_time(part.from).substr(0, by_day ? 10 : 16)}, core_cells(seen));
      row = joined(std::move(row), further_cells(total, in_tenths(absent_in(use, part.usage)),
                                                 in_tenths(gpu_hours(use.gpus(), part.usage))));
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
  if (report.parts.empty() && whole.usage.known_seconds > 0)
    show(question.has_rows_of_accounts() ? table_of_accounts(whole, question.by) : table_of_sites(whole));
  for (const auto& note : notes_on(whole, question)) say(note);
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
  const auto range = question.range_at(Now::from_system().unix_time);
  if (!range) {
    give_up(range.error());
    return bad_usage;
  }
  const auto report = usage_report(accounting::UsageStore(invocation.state_dir), question, *range);
  if (!report) return give_up(report.error());
  for (const auto& why : report->unreadable) warn(why + "; what only it holds counts as unknown");
  if (report->jobs_exceed_sites)
    warn("these rows add up to more than those by site, whose files have lost some hours");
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
