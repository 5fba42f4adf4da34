#include "cli/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "util/text.hpp"

namespace glidepath::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

void print_reason(const Json& reason) {
  std::cout << fmt::format("  {} {}: {}: {}\n    try: {}\n", cell(reason["rule"]), cell(reason["reason"]),
                           cell(reason["source"]), cell(reason["detail"]), cell(reason["remedy"]));
}

void print_gate(const Json& report) {
  std::cout << fmt::format("{} ({}), pid {}, cycle {}\n\n", cell(report["name"]), cell(report["role"]),
                           cell(report["pid"]), cell(report["cycle"]));
  std::cout << (report["gate"]["open"] ? "Gate: open\n" : "Gate: closed, so no pilot is removed\n");
  for (const auto& reason : report["gate"]["reasons"]) print_reason(reason);
  std::cout << '\n';
}

void print_sources(const Json& report, bool with_remedies) {
  Rows rows{{"SOURCE", "STATE", "DETAIL"}};
  for (const auto& source : report["sources"]) {
    const auto& failure = source["failure"];
    std::vector<std::string> details;
    if (source["ignored"]) details.push_back("ignored until " + cell(source["ignored_until"]));
    if (!failure.is_null()) details.push_back(cell(failure["kind"]) + ": " + cell(failure["detail"]));
    // The gate and the table of entries already tell of the healthy ones among our own parts.
    if (source["state"] == "ok" && (source["kind"] == "group" || source["kind"] == "state")) continue;
    rows.push_back({cell(source["kind"]) + ' ' + cell(source["name"]), cell(source["state"]),
                    fmt::format("{}", fmt::join(details, "; "))});
    if (with_remedies && !failure.is_null()) rows.push_back({"", "", "try: " + cell(failure["remedy"])});
  }
  print_table(rows);
}

std::string notes_on(const Json& entry) {
  std::vector<std::string> notes;
  if (entry["down"]) notes.emplace_back("down");
  if (!entry["not_sent"].is_null()) notes.push_back("not sent: " + cell(entry["not_sent"]));
  for (const auto& limit : entry["limits"]) notes.push_back(cell(limit));
  for (const auto& reason : entry["reasons"])
    notes.push_back(cell(reason["rule"]) + ' ' + cell(reason["reason"]));
  return fmt::format("{}", fmt::join(notes, ", "));
}

void print_group(const Json& group, bool is_plan) {
  std::cout << fmt::format("\nGroup {} ({} view): {} idle jobs, {} of them unmatched; {} running; {} slots\n",
                           cell(group["name"]), cell(group["view"]), cell(group["idle_jobs"]),
                           cell(group["unmatched_jobs"]), cell(group["running_jobs"]), cell(group["slots"]));
  Rows rows{
      {"ENTRY", "IDLE JOBS", "RUNNING", "SLOTS", "ASK IDLE", "ASK MAX", "PROPOSED", "REMOVAL", "NOTES"}};
  for (const auto& entry : group["entries"]) {
    const auto& request = entry["request"];
    rows.push_back({cell(entry["entry"]), cell(entry["idle_jobs"]), cell(entry["running_jobs"]),
                    cell(entry["slots"]), cell(request["idle"]), cell(request["max"]),
                    cell(entry["proposed"]), cell(request["removal"]), notes_on(entry)});
  }
  for (auto& row : rows) {
    if (is_plan) row.erase(row.end() - 2);
  }
  print_table(rows);

  std::set<std::string> explained;  // One example of each is enough.
  for (const auto& entry : group["entries"]) {
    for (const auto& reason : entry["reasons"]) {
      if (explained.insert(reason["reason"]).second) print_reason(reason);
    }
  }
}

}  // namespace

std::string cell(const Json& value) {
  if (value.is_null()) return "?";
  return printable(value.is_string() ? value.get<std::string>() : dump(value));
}

void print_table(const Rows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}", row[i], widths[i] + 2);
    std::cout << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

void print_report(const Json& report, bool is_plan) {
  if (!is_plan) print_gate(report);
  print_sources(report, is_plan);
  for (const auto& order : report["orders"]) {
    std::cout << fmt::format("\nBy order: {} {}{}{}\n", cell(order["kind"]), cell(order["scope"]),
                             order.contains("from") ? " from " + cell(order["from"]) : "",
                             order["until"].is_null() ? "" : " until " + cell(order["until"]));
  }
  for (const auto& group : report["groups"]) print_group(group, is_plan);
  if (!report["warnings"].empty()) std::cout << '\n';
  for (const auto& warning : report["warnings"]) std::cout << "warning: " << cell(warning) << '\n';
}

}  // namespace glidepath::cli
