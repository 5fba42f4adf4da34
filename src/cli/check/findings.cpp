#include "cli/check/findings.hpp"

#include <algorithm>
#include <iostream>
#include <map>

#include "base/text.hpp"
#include "cli/tables.hpp"

namespace glidepath::cli {

void Findings::ok(std::string subject, std::string detail) {
  findings_.push_back({Outcome::ok, std::move(subject), std::move(detail), {}});
}

void Findings::warn(std::string subject, std::string detail, std::string remedy) {
  findings_.push_back({Outcome::warning, std::move(subject), std::move(detail), std::move(remedy)});
}

void Findings::warn(std::string subject, const Warning& warning) {
  findings_.push_back({Outcome::warning, std::move(subject), warning.text, {}, warning.topic()});
}

void Findings::fail(std::string subject, std::string detail, std::string remedy) {
  findings_.push_back({Outcome::failed, std::move(subject), std::move(detail), std::move(remedy)});
}

void Findings::to_do(Step step) {
  if (!std::ranges::contains(steps_, step)) steps_.push_back(std::move(step));
}

bool Findings::failed() const { return std::ranges::contains(findings_, Outcome::failed, &Finding::result); }

ExitCode Findings::print(bool as_json) const {
  as_json ? print_json() : print_text();
  return failed() ? runtime_failure : success;
}

void Findings::print_json() const {
  auto checks = Json::array();
  for (const auto& [result, subject, detail, remedy, topic] : findings_) {
    checks.push_back({{"result", to_string(result)},
                      {"subject", subject},
                      {"detail", detail},
                      {"remedy", remedy.empty() ? Json() : Json(remedy)}});
  }
  auto steps = Json::array();
  for (const auto& [purpose, commands] : steps_)
    steps.push_back({{"purpose", purpose}, {"commands", commands}});
  std::cout << dump({{"ok", !failed()}, {"checks", checks}, {"to_do", steps}}, 2) << '\n';
}

void Findings::print_text() const {
  std::vector<std::vector<std::string>> rows;
  constexpr Count most_alike = 3;
  std::map<Warning::Topic, Count> warnings_by_topic;
  Count left_out = 0;
  for (const auto& [result, subject, detail, remedy, topic] : findings_) {
    if (topic && ++warnings_by_topic[*topic] > most_alike) {
      ++left_out;
      continue;
    }
    rows.push_back({std::string(to_string(result)), printable(subject), printable(detail)});
    if (!remedy.empty()) rows.push_back({"", "", "try: " + printable(remedy)});
  }
  if (left_out > 0)
    rows.push_back(
        {"", "", fmt::format("({} like those above not shown; see --json)", counted(left_out, "warning"))});
  print_table(rows);

  if (!steps_.empty()) std::cout << "\nLeft to do:\n";
  for (const auto& [purpose, commands] : steps_) {
    std::cout << "\n# " << printable(purpose) << '\n';
    for (const auto& command : commands) std::cout << printable(command) << '\n';
  }
}

}  // namespace glidepath::cli
