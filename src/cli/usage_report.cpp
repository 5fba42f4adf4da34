// `glidepath report`.

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/tables.hpp"
#include "report/accounting/usage_store.hpp"

namespace glidepath::cli {
namespace {

using accounting::GroupSite;
using Row = std::pair<GroupSite, CoreUse>;

struct Report {
  UnixTime from;
  UnixTime until;
  Count known_seconds;
  std::vector<Row> rows{};  // The most waste first.
  CoreUse total{};

  [[nodiscard]] Count unknown_seconds() const { return std::max<Count>(until - from - known_seconds, 0); }
};

double hours(double seconds) { return seconds / accounting::seconds_per_hour; }
double wasted(const CoreUse& use) { return use.idle + use.retiring; }

/// Quoted, and with a ' before what a spreadsheet would take for a formula.
std::string csv_text(std::string_view name) {
  const auto text = printable(name);
  std::string quoted = trim(text).find_first_of("=+-@") == 0 || text.starts_with('\t') ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void print_csv(const Report& report) {
  std::cout << "from,until,group,site,busy_core_hours,idle_core_hours,retiring_core_hours,wasted_core_hours,"
               "unknown_hours\n";
  const auto period = fmt::format("{},{}", format_time(report.from), format_time(report.until));
  const auto unknown = hours(static_cast<double>(report.unknown_seconds()));
  for (const auto& [where, use] : report.rows) {
    std::cout << fmt::format("{},{},{},{:.4f},{:.4f},{:.4f},{:.4f},{:.4f}\n", period, csv_text(where.group),
                             csv_text(where.site), hours(use.busy), hours(use.idle), hours(use.retiring),
                             hours(wasted(use)), unknown);
  }
  if (report.rows.empty()) std::cout << fmt::format("{},,,,,,,{:.4f}\n", period, unknown);
}

Json core_hours_json(const CoreUse& use) {
  return {{"busy_core_hours", hours(use.busy)},
          {"idle_core_hours", hours(use.idle)},
          {"retiring_core_hours", hours(use.retiring)},
          {"wasted_core_hours", hours(wasted(use))}};
}

Json usage_json(const Report& report) {
  auto rows = Json::array();
  for (const auto& [where, use] : report.rows) {
    rows.push_back({{"group", where.group}, {"site", where.site}});
    rows.back().update(core_hours_json(use));
  }
  return {{"from", format_time(report.from)},
          {"until", format_time(report.until)},
          {"known_seconds", report.known_seconds},
          {"unknown_seconds", report.unknown_seconds()},
          {"total", report.known_seconds > 0 ? core_hours_json(report.total) : Json()},
          {"rows", std::move(rows)}};
}

void print_text(const Report& report) {
  const auto width = terminal_width().value_or(default_width);
  print_lines(wrap(
      fmt::format("Core-hours from {} to {}. For {} of that the pool was not seen, so its use is unknown.",
                  format_time(report.from), format_time(report.until),
                  format_duration(Seconds{report.unknown_seconds()})),
      0, width));
  if (report.known_seconds == 0) return;
  Rows rows{{"SITE", "GROUP", "BUSY", "IDLE", "RETIRING", "WASTED", "WASTE"}};
  const auto add = [&](const GroupSite& where, const CoreUse& use) {
    const auto figure = [](double seconds) { return fmt::format("{:.1f}", hours(seconds)); };
    const auto all = use.busy + wasted(use);
    rows.push_back({where.site, where.group, figure(use.busy), figure(use.idle), figure(use.retiring),
                    figure(wasted(use)), all > 0 ? fmt::format("{:.0f}%", 100 * wasted(use) / all) : "-"});
  };
  add({"(all)", "(all)"}, report.total);
  for (const auto& [where, use] : report.rows) add(where, use);
  for (const auto& lines : table_of_names(std::move(rows), width)) print_lines(lines);
}

}  // namespace

ExitCode report_usage(const Invocation& invocation, const UsageQuestion& question) {
  const auto now = Now::from_system().unix_time;
  const auto from = accounting::start_of_hour(now - question.since.count());
  const auto sum = accounting::UsageStore(invocation.state_dir).sum(from, now);
  if (!sum) return give_up(sum.error());
  for (const auto& why : sum->unreadable) warn(why + "; that hour counts as unknown");

  std::map<GroupSite, CoreUse> chosen;
  for (const auto& [where, use] : sum->usage.core_seconds) {
    if (!question.scope.covers(where.group, {}, where.site)) continue;
    chosen[{question.by == UsageQuestion::By::site ? "(all)" : where.group,
            question.by == UsageQuestion::By::group ? "(all)" : where.site}] += use;
  }
  Report report{.from = from,
                .until = now,
                .known_seconds = sum->usage.known_seconds,
                .rows = {chosen.begin(), chosen.end()}};
  std::ranges::stable_sort(report.rows, std::greater{}, [](const Row& row) { return wasted(row.second); });
  for (const auto& row : report.rows) report.total += row.second;

  if (invocation.json) {
    print_json(usage_json(report));
  } else if (question.csv) {
    print_csv(report);
  } else {
    print_text(report);
  }
  return success;
}

}  // namespace glidepath::cli
