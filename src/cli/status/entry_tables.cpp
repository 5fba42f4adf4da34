#include <algorithm>
#include <set>

#include "cli/status/text.hpp"

namespace glidepath::cli {
namespace {

using report::EntryReport;
using report::GroupReport;

std::vector<std::string> cells_of(const EntryReport& entry, const report::LowerBounds& bounds, bool is_plan) {
  const auto asked = [&](Count count) { return entry.not_sent ? "-" : figure(count); };
  auto removal = fmt::to_string(is_plan ? entry.proposed : entry.request.removal);
  if (!is_plan && entry.request.removal != entry.proposed) removal += fmt::format(" ({})", entry.proposed);
  const auto [queued, running, held] = pilot_figures(entry.pilots);
  return {entry.entry,
          figure(entry.idle_jobs, entry.idle_jobs_is_lower_bound),
          figure(entry.slots, bounds.slots),
          queued,
          running,
          held,
          asked(entry.request.idle),
          asked(entry.request.max),
          removal};
}

/// What is said under a row. A remedy is given only the first time, and is then in `given`.
Lines remarks_on(const EntryReport& entry, std::set<std::string>& given, std::size_t width) {
  Lines lines;
  const auto say = [&](const std::string& text, const std::string& remedy = {}) {
    lines += with_remedy(text, given.insert(remedy).second ? remedy : "", 4, width);
  };
  if (entry.as_of) say(fmt::format("old: its Factory is failing, and this is as of {}", *entry.as_of));
  for (const auto& [name, since, detail, remedy] : entry.problems)
    say(fmt::format("{} since {}: {}", name, since, detail), remedy);
  if (entry.not_sent_note) say("not sent: " + *entry.not_sent_note);
  for (const auto& note : entry.notes) say(note.name + ": " + note.detail);
  for (const auto& [rule, reason, source, detail, remedy] : entry.reasons) {
    // Every quiet entry has no surplus.
    if (reason != Reason::Kind::no_surplus) say(fmt::format("{} {}: {}", rule, reason, detail), remedy);
  }
  return lines;
}

std::vector<const EntryReport*> rows_of(const GroupReport& group, const RowFilter& filter) {
  std::vector<const EntryReport*> rows;
  for (const auto* list : {&group.entries, &group.old_entries}) {
    for (const auto& entry : list->value()) {
      if (entry.is_in(filter.scope, group.name) && (!filter.problems || !entry.problems.empty()))
        rows.push_back(&entry);
    }
  }
  return rows;
}

std::string heading_of(const GroupReport& group) {
  const auto jobs = [&](std::optional<Count> count) { return figure(count, group.lower_bounds.jobs); };
  return fmt::format("Group {} ({} view): {} idle jobs, {} of them unmatched; {} running; {} slots",
                     group.name, group.view, jobs(group.idle_jobs), jobs(group.unmatched_jobs),
                     jobs(group.running_jobs), figure(group.slots, group.lower_bounds.slots));
}

}  // namespace

std::array<std::string, 3> pilot_figures(const std::optional<PilotCounts>& pilots) {
  if (!pilots) return {"?", "?", "?"};
  return {figure(pilots->idle), figure(pilots->running), figure(pilots->held)};
}

Lines entry_tables(const report::StatusReport& status, const RowFilter& filter, bool is_plan,
                   std::size_t width) {
  Lines lines;
  std::set<std::string> remedies_given;
  for (const auto& group : status.groups) {
    const auto entries = rows_of(group, filter);
    const bool named = filter.scope.group.empty() || filter.scope.group == group.name;
    if (entries.empty() && (!named || filter.problems || filter.scope.names_entries())) continue;
    lines.emplace_back();
    lines += wrap(heading_of(group), 0, width);
    Rows rows{{"ENTRY", "JOBS", "SLOTS", "QUEUED", "RUNNING", "HELD", "ASK", "MAX",
               is_plan ? "PROPOSED" : "REMOVAL"}};
    for (const auto* entry : entries) rows.push_back(cells_of(*entry, group.lower_bounds, is_plan));
    if (!status.tiers.empty()) {
      rows.front().emplace_back("TIER");
      for (auto&& [row, entry] : std::views::zip(rows | std::views::drop(1), entries))
        row.push_back(entry->tier.value_or("-"));
    }

    // The Factory's part of a name is the first thing to go, unless it tells two entries apart.
    auto shortened = rows;
    std::set<std::string> names;
    for (auto& row : shortened) names.insert(row.front() = EntryId{{}, row.front()}.short_name());
    if (!fits(table(rows), width) && names.size() == rows.size()) rows = std::move(shortened);

    const auto by_row = table_of_names(std::move(rows), width);
    lines += by_row.front();
    for (const auto& [row, entry] : std::views::zip(by_row | std::views::drop(1), entries)) {
      lines += row;
      lines += remarks_on(*entry, remedies_given, width);
    }
  }
  return lines;
}

}  // namespace glidepath::cli
