#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "cli/status/text.hpp"

namespace glidepath::cli {
namespace {

using report::Figure;
using report::StatusReport;

/// A heading, and a list that may be cut short.
struct Section {
  std::size_t width;
  std::string_view noun{};
  std::size_t head_start = 0;  // Where room is short, it keeps so many more items than other lists.
  std::string_view see = "--all";
  Lines heading{};
  std::vector<Lines> items{};
  Count not_listed = 0;  // Further items, which the status only counts.

  void title(std::string_view text) { heading = wrap(text, 0, width); }

  void add(std::string_view text, std::size_t indent, std::string_view remedy = {}) {
    items.push_back(with_remedy(text, remedy, indent, width));
  }

  [[nodiscard]] Lines lines(std::size_t most) const {
    auto all = heading;
    if (items.size() == most + 1 && items.back().size() == 1)
      ++most;  // Showing it takes no more room than saying that it is left out.
    for (const auto& item : items | std::views::take(std::min(most, items.size()))) all += item;
    if (const auto left_out = static_cast<Count>(items.size() - std::min(most, items.size())) + not_listed;
        left_out > 0)
      all.push_back(fmt::format("  ({} not shown; see {})", counted(left_out, noun), see));
    return all;
  }
};

/// Such as "1 failing, 3 ok".
std::string listed_counts(const std::map<std::string, Count>& counts) {
  const auto words = [](const auto& each) { return fmt::format("{} {}", each.second, each.first); };
  return fmt::to_string(fmt::join(counts | std::views::transform(words), ", "));
}

Section requests_section(const report::Headline& requests, std::size_t width) {
  Section section{width, "obstacle", 4};
  section.title(requests.sent == 0
                    ? requests.summary
                    : fmt::format("{}: {}, for {}", requests.summary, counted(requests.sent, "request"),
                                  counted(requests.idle_pilots, "queued pilot")));
  for (const auto& [name, entries, detail, remedy] : requests.obstacles) {
    const auto where = entries > 0 ? ", at " + counted(entries, "entry", "entries") : "";
    section.add(fmt::format("{}{}: {}", name, where, detail), 2, remedy);
  }
  return section;
}

/// Lists only the jobs that are not provided for.
Section jobs_section(const std::optional<report::JobsSummary>& jobs, std::size_t width) {
  Section section{width, "cause", 2, "`glidepath jobs`"};
  if (!jobs) return section;
  section.title(jobs_heading(*jobs));
  // The largest cause of each verdict comes before the second largest of any.
  std::multimap<std::ptrdiff_t, std::string> by_rank;
  for (const auto& total : jobs->verdicts) {
    if (is_provided_for(total.verdict)) continue;
    for (const auto& [rank, cause] : std::views::enumerate(total.causes))
      by_rank.emplace(rank, fmt::format("{} {}: {}", cause.count, total.verdict, cause.why));
    section.not_listed += total.cause_count - std::ssize(total.causes);
  }
  for (const auto& text : by_rank | std::views::values) section.add(text, 2);
  return section;
}

/// Lists only those that let no pilot be asked for. The headline has the faulty ones.
Section budgets_section(const StatusReport& status, bool with_faulty, std::size_t width) {
  Section section{width, "budget", 2};
  for (const auto& tier : status.tiers) {
    const auto& budget = tier.budget;
    if (!budget || budget->state == BudgetState::open || (budget->faulty && !with_faulty)) continue;
    section.add(
        fmt::format("Budget of tier {}: {}: {}", tier.name, budget->state, budget->detail.value_or("")), 0,
        budget->remedy.value_or(""));
  }
  return section;
}

Section tiers_section(const StatusReport& status, std::size_t width) {
  Section section{width, "tier", 2};
  if (const auto rows = tier_table(status, width); !rows.empty()) {
    section.heading = rows.front();
    section.items = {rows.begin() + 1, rows.end()};
  }
  return section;
}

Section gate_section(const report::GateReport& gate, std::size_t width) {
  Section section{width, "cause", 4};
  section.title(gate.open ? "Gate: open" : "Gate: closed, so no pilot is removed");
  for (const auto& [first, others, transient] : gate.causes) {
    section.add(fmt::format("{} {}: {}{}: {}", first.rule, first.reason, first.source,
                            others > 0 ? " and " + counted(others, "other") : "", first.detail),
                2, first.remedy);
  }
  return section;
}

Section ha_section(const StatusReport& status, std::size_t width) {
  Section section{width, "obstacle", 4};
  if (!status.ha) return section;
  const auto& takeover = status.ha->takeover;
  // A follower's headline has said who leads.
  section.title(status.requests.summary == status.ha->summary
                    ? takeover.summary
                    : fmt::format("{}; {}", status.ha->summary, takeover.summary));
  for (const auto& [kind, detail, remedy] : takeover.obstacles)
    section.add(fmt::format("{}: {}", kind, detail), 2, remedy);
  return section;
}

Section unshared_orders_section(const StatusReport& status, std::size_t width) {
  Section section{width, "note", 2};
  if (!status.ha) return section;
  for (const auto& orders : status.ha->unshared_orders) section.add(orders.detail, 0);
  return section;
}

std::string_view not_carried_over(const StatusReport& status) {
  return status.ha ? " (not carried over)" : "";
}

Section sick_sites_section(const StatusReport& status, std::size_t width) {
  Section section{width, "problem", 3, "--problems"};
  std::map<std::string, Count> counts;
  for (const auto& [site, rows, group, entry, problem] : status.sick_sites) {
    ++counts[fmt::to_string(problem.name)];
    section.add(
        fmt::format("{} at {}{} since {}: {}", problem.name, site,
                    rows > 1 ? fmt::format(" (one of {} rows)", rows) : "", problem.since, problem.detail),
        2, problem.remedy);
  }
  if (!counts.empty()) section.title("Sick sites: " + listed_counts(counts));
  return section;
}

/// Lists only the ignored ones, since the gate names the others that fail.
Section sources_section(const StatusReport& status, std::size_t width) {
  Section section{width, "ignored source"};
  std::map<std::string, Count> counts;
  for (const auto& source : status.sources) {
    if (source.hidden) continue;
    ++counts[fmt::to_string(source.state)];
    if (source.authentication == report::Authentication::SSL) ++counts["read over SSL"];
    if (!source.ignored) continue;
    const auto why = source.ignored_until
                         ? fmt::format("until {}{}", *source.ignored_until, not_carried_over(status))
                         : "as an optional schedd";
    section.add(fmt::format("{} {} is {}, and ignored {}", source.kind, source.name, source.state, why), 2);
  }
  section.title("Sources: " + listed_counts(counts));
  return section;
}

Section orders_section(const StatusReport& status, std::size_t width) {
  Section section{width, "order", 2};
  for (const auto& order : status.orders) {
    section.add(fmt::format("By {}: {} {}{}{}{}{}{}", order.configured ? "configuration" : "order",
                            order.kind, order.scope, order.from ? fmt::format(" from {}", *order.from) : "",
                            order.until ? fmt::format(" until {}", *order.until) : "",
                            order.reason ? ": " + *order.reason : "",
                            order.covers_no_entry ? " (this covers no entry)" : "",
                            order.kind == report::OrderKind::down ? "" : not_carried_over(status)),
                0);
  }
  return section;
}

Section warnings_section(const StatusReport& status, std::size_t width) {
  Section section{width, "warning", 0, "--all, or --json for each"};
  if (const auto dropped = status.dropped_log_lines; dropped > 0)
    section.add(fmt::format("warning: {} were dropped, since nothing took them in time",
                            counted(dropped, "log line")),
                0);
  for (const auto& [count, example, indexes] : status.warning_kinds)
    section.add(
        fmt::format("warning: {}{}", example, count > 1 ? fmt::format(" (and {} like it)", count - 1) : ""),
        0);
  return section;
}

using GroupFigures = std::array<Figure, 7>;

GroupFigures figures_of(const report::GroupReport& group) {
  const auto& [jobs, slots, pilots, requests] = group.lower_bounds;
  return {{{group.idle_jobs, jobs},
           {group.running_jobs, jobs},
           {group.slots, slots},
           {group.pilots.transform([](auto sum) { return sum.idle; }), pilots},
           {group.pilots.value_or(PilotCounts{}).held, pilots},
           {group.request.idle, requests},
           {group.request.max, requests}}};
}

Section groups_section(const StatusReport& status, std::size_t width) {
  Section section{width, "group"};
  if (status.groups.empty()) return section;
  Rows rows{{"GROUP", "VIEW", "IDLE JOBS", "RUNNING", "SLOTS", "QUEUED", "HELD", "ASK IDLE", "ASK MAX"},
            {"(all)", ""}};
  GroupFigures total;
  for (const bool full_view : {false, true}) {
    for (const auto& group : status.groups) {
      if ((group.view == Visibility::full) != full_view) continue;
      rows.push_back({group.name, fmt::to_string(group.view)});
      for (const auto figures = figures_of(group); auto [sum, part] : std::views::zip(total, figures)) {
        rows.back().push_back(figure(part.count, part.is_lower_bound));
        sum = {sum.count.value_or(0) + part.count.value_or(0),
               sum.is_lower_bound || part.is_lower_bound || !part.count};
      }
    }
  }
  for (const auto& sum : total) rows[1].push_back(figure(sum.count, sum.is_lower_bound));
  const auto lines = table_of_names(std::move(rows), width);
  section.heading = lines[0];
  section.heading += lines[status.groups.size() == 1 ? 2 : 1];
  if (status.groups.size() > 1) section.items = {lines.begin() + 2, lines.end()};
  return section;
}

}  // namespace

Lines summary(const StatusReport& status, std::size_t width, std::optional<std::size_t> height) {
  Section name{width};
  name.title(fmt::format("{} ({}), pid {}, cycle {}", status.name, status.role, status.pid, status.cycle));
  Section reload{width};
  if (status.reload_error)
    reload.title("The last reload failed, so the old configuration is in force: " + *status.reload_error);
  const std::array sections{name,
                            requests_section(status.requests, width),
                            ha_section(status, width),
                            jobs_section(status.jobs, width),
                            reload,
                            budgets_section(status, /*with_faulty=*/false, width),
                            gate_section(status.gate, width),
                            sick_sites_section(status, width),
                            sources_section(status, width),
                            orders_section(status, width),
                            unshared_orders_section(status, width),
                            warnings_section(status, width),
                            tiers_section(status, width),
                            groups_section(status, width)};
  std::vector most(sections.size(), unlimited);
  const auto assemble = [&] {
    Lines lines;
    for (const auto& [section, count] : std::views::zip(sections, most)) lines += section.lines(count);
    return lines;
  };
  // Every list is shortened in turn, from the bottom up, so that what is gravest goes last.
  constexpr std::size_t longest_list = 20;
  for (std::size_t cut = 0; height && cut <= 2 * longest_list; ++cut) {
    for (auto i = sections.size(); i-- > 0;) {
      if (auto lines = assemble(); lines.size() <= *height) return lines;
      most[i] = std::max(longest_list + sections[i].head_start, cut) - cut;
    }
  }
  return assemble();
}

Lines order_list(const StatusReport& status, std::size_t width) {
  return orders_section(status, width).lines(unlimited);
}

Lines unshared_order_list(StatusReport status, std::size_t width) {
  std::erase_if(status.orders, [](const auto& order) { return order.kind == report::OrderKind::down; });
  std::erase_if(status.sources, [](const auto& source) { return !source.ignored_until; });
  auto lines = order_list(status, width);
  for (const auto& item : sources_section(status, width).items) lines += item;
  return lines;
}

Lines tier_list(const StatusReport& status, std::size_t width) {
  auto lines = budgets_section(status, /*with_faulty=*/true, width).lines(unlimited);
  return lines += tiers_section(status, width).lines(unlimited);
}

Lines source_list(const StatusReport& status, std::size_t width) {
  auto listed = status.sources;
  std::erase_if(listed, [](const auto& source) { return source.hidden; });
  Rows rows{{"SOURCE", "STATE"}};
  for (const auto& source : listed) {
    const bool over_ssl = source.authentication == report::Authentication::SSL;
    rows.push_back({fmt::format("{} {}", source.kind, source.name),
                    fmt::format("{}{}{}", source.state, over_ssl ? ", over SSL" : "",
                                source.ignored ? ", ignored" : "")});
  }
  const auto by_row = table_of_names(std::move(rows), width);
  auto lines = by_row.front();
  for (const auto& [row, source] : std::views::zip(by_row | std::views::drop(1), listed)) {
    lines += row;
    if (const auto& failure = source.failure)
      lines += with_remedy(fmt::format("{}: {}", failure->kind, failure->detail), failure->remedy, 2, width);
  }
  return lines;
}

}  // namespace glidepath::cli
