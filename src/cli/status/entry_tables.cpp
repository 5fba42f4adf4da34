#include <algorithm>
#include <ranges>
#include <set>

#include "cli/status/text.hpp"
#include "cli/status/values.hpp"
#include "cli/tables.hpp"
#include "model/reason.hpp"

namespace glidepath::cli {
namespace {

bool fits(const Lines& lines, std::size_t width) {
  return std::ranges::all_of(lines, [&](const std::string& line) { return line.size() <= width; });
}

std::vector<std::string> figures_of(const Json& entry, bool is_plan) {
  const auto& request = entry["request"];
  const auto pilots = [&](const char* state) {
    return entry["pilots"].is_null() ? "?" : cell(entry["pilots"][state]);
  };
  const auto asked = [&](const char* field) {
    return entry["not_sent"].is_null() ? cell(request[field]) : "-";
  };
  auto removal = cell(is_plan ? entry["proposed"] : request["removal"]);
  if (!is_plan && request["removal"] != entry["proposed"])
    removal += fmt::format(" ({})", cell(entry["proposed"]));
  return {cell(entry["entry"]),
          cell(entry["idle_jobs"]),
          cell(entry["slots"]),
          pilots("idle"),
          pilots("running"),
          pilots("held"),
          asked("idle"),
          asked("max"),
          removal};
}

/// What is said under a row. A remedy is given only the first time, and is then in `told`.
Lines remarks_on(const Json& entry, std::set<std::string>& told, std::size_t width) {
  Lines lines;
  const auto say = [&](const std::string& text, const Json& remedy = nullptr) {
    lines += wrap(text, 4, width);
    if (!remedy.is_null() && told.insert(cell(remedy)).second)
      lines += wrap("try: " + cell(remedy), 6, width);
  };
  if (entry.contains("as_of")) say("old: its Factory is failing, and this is as of " + cell(entry["as_of"]));
  for (const auto& problem : entry["problems"]) {
    say(fmt::format("{} since {}: {}", cell(problem["name"]), cell(problem["since"]),
                    cell(problem["detail"])),
        problem["remedy"]);
  }
  if (!entry["not_sent"].is_null() && entry["problems"].empty()) say("not sent: " + cell(entry["not_sent"]));
  for (const auto& note : entry["notes"]) say(cell(note["name"]) + ": " + cell(note["detail"]));
  for (const auto& reason : entry["reasons"]) {
    if (enum_named<Reason::Kind>(cell(reason["reason"])) == Reason::Kind::no_surplus)
      continue;  // As at any quiet entry.
    say(fmt::format("{} {}: {}", cell(reason["rule"]), cell(reason["reason"]), cell(reason["detail"])),
        reason["remedy"]);
  }
  return lines;
}

std::vector<const Json*> rows_of(const Json& group, const RowFilter& filter) {
  std::vector<const Json*> rows;
  for (const auto* list : {"entries", "old_entries"}) {
    for (const auto& entry : group[list]) {
      if (filter.scope.covers(group["name"], EntryId{entry["factory"], entry["entry"]}, entry["site"]) &&
          (!filter.problems || !entry["problems"].empty())) {
        rows.push_back(&entry);
      }
    }
  }
  return rows;
}

std::string heading_of(const Json& group) {
  const bool whole = visibility_of(group) == Visibility::full;
  return fmt::format("Group {} ({} view): {} idle jobs, {} of them unmatched; {} running; {} slots",
                     cell(group["name"]), cell(group["view"]), group_figure(group["idle_jobs"], whole),
                     group_figure(group["unmatched_jobs"], whole), group_figure(group["running_jobs"], whole),
                     cell(group["slots"]));
}

}  // namespace

std::vector<Lines> table_of_names(Rows rows, std::size_t width) {
  std::vector<Lines> by_row;
  if (const auto lines = table(rows); fits(lines, width)) {
    for (const auto& line : lines) by_row.push_back({line});
    return by_row;
  }
  for (auto& row : rows) by_row.push_back(wrap(std::exchange(row.front(), ""), 0, width));
  for (const auto lines = table(rows); auto [row, figures] : std::views::zip(by_row, lines))
    row += figures.size() <= width ? Lines{figures} : wrap(trim(figures), 2, width);
  return by_row;
}

Lines entry_tables(const Json& status, const RowFilter& filter, bool is_plan, std::size_t width) {
  Lines lines;
  std::set<std::string> told;
  for (const auto& group : status["groups"]) {
    const auto entries = rows_of(group, filter);
    const bool named = filter.scope.group.empty() || filter.scope.group == cell(group["name"]);
    if (entries.empty() && (!named || filter.problems || filter.scope.names_entries())) continue;
    lines.emplace_back();
    lines += wrap(heading_of(group), 0, width);
    Rows rows{{"ENTRY", "JOBS", "SLOTS", "QUEUED", "RUNNING", "HELD", "ASK", "MAX",
               is_plan ? "PROPOSED" : "REMOVAL"}};
    for (const auto* entry : entries) rows.push_back(figures_of(*entry, is_plan));

    // The Factory's part of a name is the first thing to go, unless it tells two entries apart.
    auto shortened = rows;
    std::set<std::string> names;
    for (auto& row : shortened) names.insert(row.front() = EntryId{{}, row.front()}.short_name());
    if (!fits(table(rows), width) && names.size() == rows.size()) rows = std::move(shortened);

    const auto by_row = table_of_names(std::move(rows), width);
    lines += by_row.front();
    for (const auto& [row, entry] : std::views::zip(by_row | std::views::drop(1), entries)) {
      lines += row;
      lines += remarks_on(*entry, told, width);
    }
  }
  return lines;
}

}  // namespace glidepath::cli
