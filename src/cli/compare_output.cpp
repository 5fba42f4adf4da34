#include "cli/compare_output.hpp"

#include <fmt/ranges.h>

#include <iostream>

#include "cli/tables.hpp"

namespace glidepath::cli {
namespace {

using compare::Comparison;
using compare::Line;
using compare::Request;
using compare::Score;
using Rows = std::vector<std::vector<std::string>>;

Json request_json(const std::optional<Request>& request) {
  if (!request) return nullptr;
  return {{"idle", request->idle},
          {"max", request->max},
          {"removal", to_string(request->removal)},
          {"margin", request->margin},
          {"credential_ids", request->credentials},
          {"counted", request->counted}};
}

Json score_json(const Score& score) {
  return {{"compared", score.compared},
          {"same_numbers", score.same_numbers},
          {"same_removal", score.same_removal},
          {"same_credential_ids", score.same_ids},
          {"unexplained", score.unexplained},
          {"unknown", score.unknown},
          {"reasons", score.causes}};
}

Json place_json(const GroupEntry& place) {
  return {{"group", place.first}, {"factory", place.second.collector}, {"entry", place.second.name}};
}

Json line_json(const GroupEntry& place, const Line& line) {
  auto reasons = Json::array();
  for (const auto& [name, detail, remedy] : line.causes)
    reasons.push_back({{"reason", name}, {"detail", detail}, {"remedy", remedy}});
  auto json = place_json(place);
  json["python"] = request_json(line.python);
  json["glidepath"] = request_json(line.glidepath);
  json["age_seconds"] = or_null(line.age.transform(&Seconds::count));
  json["same"] = line.agreement ? Json{{"numbers", line.agreement->numbers},
                                       {"removal", line.agreement->removal},
                                       {"credential_ids", line.agreement->credential_ids}}
                                : Json();
  json["reasons"] = std::move(reasons);
  return json;
}

Json comparison_json(const Comparison& comparison) {
  auto entries = Json::array();
  for (const auto& [place, line] : comparison.lines) entries.push_back(line_json(place, line));
  auto failures = Json::array();
  for (const auto& [label, failure] : comparison.failures) {
    failures.push_back({{"source", label},
                        {"kind", to_string(failure.kind)},
                        {"detail", failure.detail},
                        {"remedy", failure.remedy}});
  }
  return {{"time", format_time(comparison.time)},
          {"python_frontend_found", comparison.found_python},
          {"summary", score_json(score_of(comparison))},
          {"entries", std::move(entries)},
          {"failures", std::move(failures)},
          {"warnings", comparison.warnings}};
}

std::string summary_of(const Score& score) {
  return fmt::format(
      "{} compared: {} with the same numbers, {} with the same removal, {} with the same ids; {} "
      "unexplained{}",
      score.compared, score.same_numbers, score.same_removal, score.same_ids, score.unexplained,
      score.unknown > 0 ? fmt::format("; {} unknown", score.unknown) : "");
}

std::string request_text(const std::optional<Request>& request, const Line& line) {
  if (!request) return line.agreement ? "none" : "?";
  const bool has_margin = request->removal != Removal::no && request->margin > 0;
  return fmt::format("{}/{} {}{}", request->idle, request->max, to_string(request->removal),
                     has_margin ? fmt::format("+{}", request->margin) : "");
}

std::vector<std::string> row_of(const std::string& entry, const Line& line) {
  std::vector<std::string> causes;
  if (line.agreement && line.agreement->numbers)
    causes.emplace_back(line.causes.empty() ? "same" : "same numbers");
  for (const auto& cause : line.causes) causes.push_back(fmt::format("{}: {}", cause.name, cause.detail));
  return {printable(entry), request_text(line.python, line), request_text(line.glidepath, line),
          line.age ? fmt::format("{}s", line.age->count()) : "",
          printable(fmt::format("{}", fmt::join(causes, "; ")))};
}

void print_groups(const Comparison& comparison) {
  std::map<std::pair<std::string, std::string>, Rows> tables;
  for (const auto& [place, line] : comparison.lines) {
    auto& rows = tables[{place.first, place.second.collector}];
    if (rows.empty()) rows.push_back({"ENTRY", "PYTHON", "GLIDEPATH", "AGE", "RESULT"});
    rows.push_back(row_of(place.second.name, line));
  }
  for (const auto& [where, rows] : tables) {
    std::cout << fmt::format("Group {} at {} (idle/max removal)\n", printable(where.first), where.second);
    print_table(rows);
    std::cout << '\n';
  }
}

}  // namespace

void print_comparison(const Comparison& comparison, bool as_json) {
  if (as_json) {
    std::cout << dump(comparison_json(comparison), 2) << '\n';
    return;
  }
  print_groups(comparison);
  std::cout << summary_of(score_of(comparison)) << '\n';
  std::set<std::pair<std::string, std::string>> remedies;
  for (const auto& each : comparison.lines) {
    for (const auto& cause : each.second.causes) remedies.emplace(cause.name, cause.remedy);
  }
  for (const auto& [name, remedy] : remedies) std::cout << fmt::format("  {}: {}\n", name, printable(remedy));
  for (const auto& [label, failure] : comparison.failures) {
    std::cout << fmt::format("failing: {}: {}: {}\n  try: {}\n", printable(label), to_string(failure.kind),
                             printable(failure.detail), printable(failure.remedy));
  }
  for (const auto& warning : comparison.warnings) std::cout << "warning: " << printable(warning) << '\n';
}

void print_round(const Comparison& comparison, bool as_json) {
  if (as_json) {
    std::cout << dump(comparison_json(comparison));
  } else {
    std::cout << format_time(comparison.time) << "  " << summary_of(score_of(comparison));
    for (const auto& [label, failure] : comparison.failures)
      std::cout << fmt::format("; {} fails ({})", printable(label), to_string(failure.kind));
    if (!comparison.found_python) std::cout << "; no Python Frontend found";
  }
  std::cout << '\n' << std::flush;
}

void print_tally(const compare::AgreementOverTime& agreement, bool as_json) {
  auto entries = Json::array();
  Rows rows{{"GROUP", "ENTRY", "SAME NUMBERS", "LONGEST DIFFERENCE", "SAME REMOVAL", "REASONS"}};
  for (const auto& [place, record] : agreement.records) {
    const auto& score = record.score;
    entries.push_back(place_json(place));
    entries.back().update(score_json(score));
    entries.back()["longest_difference"] = record.longest_difference;
    if (score.causes.empty()) continue;
    std::vector<std::string> causes;
    causes.reserve(score.causes.size());
    for (const auto& [name, rounds] : score.causes) causes.push_back(fmt::format("{} ({})", name, rounds));
    rows.push_back({printable(place.first), printable(place.second.name),
                    fmt::format("{} of {}", score.same_numbers, score.compared),
                    std::to_string(record.longest_difference),
                    fmt::format("{} of {}", score.same_removal, score.compared),
                    fmt::format("{}", fmt::join(causes, ", "))});
  }
  if (as_json) {
    std::cout << dump({{"rounds", agreement.rounds},
                       {"failed_rounds", agreement.failed_rounds},
                       {"summary", score_json(agreement.total)},
                       {"entries", std::move(entries)}})
              << '\n';
    return;
  }
  std::cout << fmt::format("\nIn {} rounds, {} of them failed, {}\n", agreement.rounds,
                           agreement.failed_rounds, summary_of(agreement.total));
  if (rows.size() == 1) return;
  std::cout << "\nThe entries that did not always agree, in rounds:\n";
  print_table(rows);
}

}  // namespace glidepath::cli
