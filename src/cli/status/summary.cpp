#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "cli/status/text.hpp"
#include "cli/status/values.hpp"
#include "cli/tables.hpp"
#include "model/reason.hpp"

namespace glidepath::cli {
namespace {

/// A heading, and a list that may be cut short.
struct Section {
  Lines heading{};
  std::vector<Lines> items{};
  std::string_view noun{};
  std::string_view see = "--all";
  std::size_t head_start = 0;  // Where room is short, it keeps so many more items than other lists.

  [[nodiscard]] Lines lines(std::size_t most) const {
    auto all = heading;
    if (items.size() == most + 1 && items.back().size() == 1)
      ++most;  // As short as saying that it is left out.
    for (const auto& item : items | std::views::take(std::min(most, items.size()))) all += item;
    if (items.size() > most) {
      all.push_back(fmt::format("  ({} not shown; see {})",
                                counted(static_cast<Count>(items.size() - most), noun), see));
    }
    return all;
  }
};

/// The gate and the groups already tell of the healthy ones among our own parts.
bool is_listed(const Json& source) {
  const auto kind = kind_of_source(source);
  return state_of(source) == report::SourceState::failing || !kind || SourceId::traits_of(*kind).is_remote;
}

bool is_read_over_ssl(const Json& source) { return authentication_of(source) == report::Authentication::ssl; }

struct Figure {
  Count count = 0;
  bool whole = true;
};
using Figures = std::array<Figure, 7>;

Figures figures_of(const Json& group) {
  const auto figure = [](const Json& count, bool whole) {
    return count.is_null() ? Figure{0, false} : Figure{count, whole};
  };
  const bool all_jobs = visibility_of(group) == Visibility::full;
  const bool all_entries = group["failing_factories"].empty();
  const auto pilots = [&](const char* state) {
    return figure(group["pilots"].is_null() ? Json() : group["pilots"][state], all_entries);
  };
  return {figure(group["idle_jobs"], all_jobs),
          figure(group["running_jobs"], all_jobs),
          figure(group["slots"], true),
          pilots("idle"),
          pilots("held"),
          figure(group["request"]["idle"], all_entries),
          figure(group["request"]["max"], all_entries)};
}

std::vector<std::string> row_of(std::string name, std::string view, const Figures& figures) {
  std::vector row{std::move(name), std::move(view)};
  for (const auto& [count, whole] : figures) row.push_back(group_figure(count, whole));
  return row;
}

class Summary {
 public:
  Summary(const Json& status, std::size_t width) : status_(status), width_(width) {}

  [[nodiscard]] std::vector<Section> sections() const {
    return {{wrap(fmt::format("{} ({}), pid {}, cycle {}", cell(status_["name"]), cell(status_["role"]),
                              cell(status_["pid"]), cell(status_["cycle"])),
                  0, width_)},
            requests(),
            reload(),
            gate(),
            sick_sites(),
            sources(),
            orders(),
            warnings(),
            groups()};
  }

  [[nodiscard]] Section orders() const {
    Section section{.noun = "order", .head_start = 2};
    for (const auto& order : status_["orders"]) {
      section.items.push_back(heading(
          fmt::format("By {}: {} {}{}{}{}{}", order.contains("configured") ? "configuration" : "order",
                      cell(order["kind"]), cell(order["scope"]),
                      order.contains("from") ? " from " + cell(order["from"]) : "",
                      order["until"].is_null() ? "" : " until " + cell(order["until"]),
                      order.contains("reason") ? ": " + cell(order["reason"]) : "",
                      order.contains("covers_no_entry") ? " (this covers no entry)" : "")));
    }
    return section;
  }

 private:
  [[nodiscard]] Lines heading(std::string_view text) const { return wrap(text, 0, width_); }

  [[nodiscard]] Lines item(std::string_view text, const Json& remedy = nullptr) const {
    auto lines = wrap(text, 2, width_);
    if (!remedy.is_null()) lines += wrap("try: " + cell(remedy), 4, width_);
    return lines;
  }

  [[nodiscard]] Section requests() const {
    const auto& requests = status_["requests"];
    const Count sent = requests["sent"];
    Section section{heading(cell(requests["summary"]) +
                            (sent == 0 ? ""
                                       : fmt::format(": {}, for {}", counted(sent, "request"),
                                                     counted(requests["idle_pilots"], "queued pilot"))))};
    section.noun = "obstacle";
    section.head_start = 4;
    for (const auto& each : requests["obstacles"]) {
      const Count entries = each["entry_count"];
      section.items.push_back(
          item(fmt::format("{}{}: {}", cell(each["name"]),
                           entries > 0 ? ", at " + counted(entries, "entry", "entries") : "",
                           cell(each["detail"])),
               each["remedy"]));
    }
    return section;
  }

  [[nodiscard]] Section reload() const {
    if (status_["reload_error"].is_null()) return {};
    return {heading("The last reload failed, so the old configuration is in force: " +
                    cell(status_["reload_error"]))};
  }

  /// One wrong token fails a hundred schedds, and that is one cause.
  [[nodiscard]] Section gate() const {
    std::vector<std::pair<const Json*, Count>> causes;
    for (const auto& reason : status_["gate"]["reasons"]) {
      const auto alike = std::ranges::find_if(causes, [&](const auto& each) {
        const auto& first = *each.first;
        const bool remedy_names_source =
            enum_named<Reason::Kind>(cell(reason["reason"])) == Reason::Kind::schedd_vanished;
        return first["reason"] == reason["reason"] &&
               (remedy_names_source || first["remedy"] == reason["remedy"]);
      });
      if (alike == causes.end()) {
        causes.emplace_back(&reason, 0);
      } else {
        ++alike->second;
      }
    }
    Section section{heading(causes.empty() ? "Gate: open" : "Gate: closed, so no pilot is removed")};
    section.noun = "cause";
    section.head_start = 4;
    for (const auto& [first, others] : causes) {
      const auto& reason = *first;
      section.items.push_back(item(
          fmt::format("{} {}: {}{}: {}", cell(reason["rule"]), cell(reason["reason"]), cell(reason["source"]),
                      others > 0 ? " and " + counted(others, "other") : "", cell(reason["detail"])),
          reason["remedy"]));
    }
    return section;
  }

  [[nodiscard]] Section sick_sites() const {
    std::map<std::string, Count> by_name;
    Section section{.noun = "problem", .see = "--problems", .head_start = 3};
    for (const auto& site : status_["sick_sites"]) {
      const auto& problem = site["problem"];
      ++by_name[cell(problem["name"])];
      const Count entries = site["entry_count"];
      section.items.push_back(
          item(fmt::format("{} at {}{} since {}: {}", cell(problem["name"]), cell(site["site"]),
                           entries > 1 ? fmt::format(" (one of {} rows)", entries) : "",
                           cell(problem["since"]), cell(problem["detail"])),
               problem["remedy"]));
    }
    if (by_name.empty()) return {};
    std::vector<std::string> counts;
    counts.reserve(by_name.size());
    for (const auto& [name, count] : by_name) counts.push_back(fmt::format("{} {}", count, name));
    section.heading = heading(fmt::format("Sick sites: {}", fmt::join(counts, ", ")));
    return section;
  }

  [[nodiscard]] Section sources() const {
    std::map<std::string, Count> by_state;
    Section section{.noun = "ignored source"};
    for (const auto& source : status_["sources"]) {
      if (!is_listed(source)) continue;
      ++by_state[cell(source["state"])];
      if (is_read_over_ssl(source)) ++by_state["read over SSL"];
      // The gate tells of the others.
      if (!source["ignored"]) continue;
      section.items.push_back(item(fmt::format(
          "{} {} is {}, and ignored {}", cell(source["kind"]), cell(source["name"]), cell(source["state"]),
          source["ignored_until"].is_null() ? "as an optional schedd"
                                            : "until " + cell(source["ignored_until"]))));
    }
    std::vector<std::string> counts;
    counts.reserve(by_state.size());
    for (const auto& [state, count] : by_state) counts.push_back(fmt::format("{} {}", count, state));
    section.heading = heading(fmt::format("Sources: {}", fmt::join(counts, ", ")));
    return section;
  }

  [[nodiscard]] Section warnings() const {
    Section section{.noun = "warning", .see = "--all, or --json for each"};
    if (status_["dropped_log_lines"] > 0) {
      section.items.push_back(heading(fmt::format("warning: {} were dropped, since nothing took them in time",
                                                  counted(status_["dropped_log_lines"], "log line"))));
    }
    for (const auto& kind : status_["warning_kinds"]) {
      const Count others = kind["count"].get<Count>() - 1;
      section.items.push_back(
          heading(fmt::format("warning: {}{}", cell(kind["example"]),
                              others > 0 ? fmt::format(" (and {} like it)", others) : "")));
    }
    return section;
  }

  [[nodiscard]] Section groups() const {
    std::vector<const Json*> groups;
    for (const auto& group : status_["groups"]) groups.push_back(&group);
    if (groups.empty()) return {};
    std::ranges::stable_partition(
        groups, [](const Json* group) { return visibility_of(*group) != Visibility::full; });
    Rows rows{{"GROUP", "VIEW", "IDLE JOBS", "RUNNING", "SLOTS", "QUEUED", "HELD", "ASK IDLE", "ASK MAX"}};
    Figures total;
    for (const auto* group : groups) {
      const auto figures = figures_of(*group);
      rows.push_back(row_of(cell(group->at("name")), cell(group->at("view")), figures));
      for (auto [sum, part] : std::views::zip(total, figures))
        sum = {sum.count + part.count, sum.whole && part.whole};
    }
    rows.insert(rows.begin() + 1, row_of("(all)", "", total));
    const auto lines = table_of_names(std::move(rows), width_);
    Section section{.heading = lines[0], .noun = "group"};
    section.heading += lines[groups.size() == 1 ? 2 : 1];
    if (groups.size() > 1) section.items = {lines.begin() + 2, lines.end()};
    return section;
  }

  const Json& status_;
  std::size_t width_;
};

}  // namespace

std::string group_figure(const Json& figure, bool whole) {
  if (whole || figure.is_null()) return cell(figure);
  return figure == 0 ? "?" : ">=" + cell(figure);
}

Lines summary(const Json& status, std::size_t width, std::optional<std::size_t> height) {
  const auto sections = Summary(status, width).sections();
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

Lines order_list(const Json& status, std::size_t width) {
  return Summary(status, width).orders().lines(unlimited);
}

Lines source_list(const Json& status, std::size_t width) {
  Rows rows{{"SOURCE", "STATE"}};
  std::vector<const Json*> failures{nullptr};
  for (const auto& source : status["sources"]) {
    if (!is_listed(source)) continue;
    rows.push_back({cell(source["kind"]) + ' ' + cell(source["name"]),
                    cell(source["state"]) + (is_read_over_ssl(source) ? ", over SSL" : "") +
                        (source["ignored"] ? ", ignored" : "")});
    failures.push_back(source["failure"].is_null() ? nullptr : &source["failure"]);
  }
  Lines lines;
  for (const auto table = table_of_names(std::move(rows), width);
       const auto& [row, failure] : std::views::zip(table, failures)) {
    lines += row;
    if (failure == nullptr) continue;
    lines += wrap(cell(failure->at("kind")) + ": " + cell(failure->at("detail")), 2, width);
    lines += wrap("try: " + cell(failure->at("remedy")), 4, width);
  }
  return lines;
}

}  // namespace glidepath::cli
