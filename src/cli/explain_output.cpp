#include "cli/explain_output.hpp"

#include <fmt/ranges.h>

#include <iostream>
#include <ranges>

#include "cli/status/text.hpp"
#include "cli/tables.hpp"

namespace glidepath::cli {
namespace {

constexpr std::size_t most_entries_named = 3;

/// The last column wraps under itself, or goes on a line of its own where there is no room for that.
void print_explanation(const explain::Explanation& explanation, std::size_t width) {
  const auto& [about, group, summary, steps] = explanation;
  std::cout << '\n';
  print_lines(wrap(printable(fmt::format("{}: group {} {}", about, group, summary)), 0, width));
  Rows rows;
  for (const auto& step : steps)
    rows.push_back({"  " + printable(step.subject), printable(step.result), "|"});
  for (const auto lines = table(rows); const auto& [line, step] : std::views::zip(lines, steps)) {
    const auto column = line.size() - 1;
    const bool beside = column + 30 <= width;
    auto why = wrap(printable(step.why), beside ? column : 6, width);
    if (beside && !why.empty()) {
      why.front().replace(0, column, line, 0, column);
    } else {
      print_lines(wrap(trim(std::string_view(line).substr(0, column)), 2, width));
    }
    print_lines(why);
  }
}

Lines reason_lines(const explain::EntryGroup& reason, std::size_t width) {
  const auto& [group, matches, why, example, entries] = reason;
  const auto what = counted(std::ssize(entries), "entry", "entries");
  auto lines = wrap(printable(matches ? fmt::format("group {}: matches {} {}", group, what, why)
                                      : fmt::format("group {}: no match at {}: {}", group, what, why)),
                    2, width);
  if (!example.empty() && !entries.empty())
    lines += wrap(fmt::format("at {}, {:.600}", entries.front(), printable(example)), 6, width);
  return lines += wrap(fmt::format("{}{}", fmt::join(entries | std::views::take(most_entries_named), ", "),
                                   entries.size() > most_entries_named ? ", ..." : ""),
                       6, width);
}

/// The reasons that hold for the most entries, and then the groups that do not take the job at all.
void print_reasons(const explain::JobAnswer& job, const explain::Answer& answer, std::size_t width) {
  constexpr std::size_t most = 6;
  std::vector<Lines> reasons;
  reasons.reserve(job.reasons.size());
  for (const auto& reason : job.reasons) reasons.push_back(reason_lines(reason, width));
  std::map<std::string, std::vector<std::string>> groups_by_summary;
  for (const auto& each : answer.explanations) {
    if (each.about == job.about && each.steps.empty())
      groups_by_summary[printable(each.summary)].push_back(each.group);
  }
  for (const auto& [summary, groups] : groups_by_summary)
    reasons.push_back(wrap(fmt::format("group {}: {}", fmt::join(groups, ", "), summary), 2, width));
  for (const auto& lines : reasons | std::views::take(most)) print_lines(lines);
  if (reasons.size() > most)
    std::cout << fmt::format("  and {} more; see --group or --all\n", reasons.size() - most);
}

void print_ways_out(const explain::JobAnswer& job, bool each_entry, std::size_t width) {
  const std::size_t most = each_entry ? unlimited : 3;
  for (const auto& each : job.without | std::views::take(most)) {
    print_lines(wrap(fmt::format("{}: {}", each.summary,
                                 first_few(each.entries, each_entry ? unlimited : most_entries_named)),
                     2, width));
  }
  if (job.without.size() > most)
    std::cout << fmt::format("  and {}; see --all\n",
                             counted(static_cast<Count>(job.without.size() - most), "more such clause"));
}

}  // namespace

void print_answer(const explain::Answer& answer, std::string_view moment, bool each_entry) {
  const auto width = terminal_width().value_or(unlimited);
  for (const auto& job : answer.jobs) {
    if (&job != &answer.jobs.front()) std::cout << '\n';
    print_lines(wrap(fmt::format("{}: {}", job.about, job.verdict), 0, width));
    if (!each_entry) print_reasons(job, answer, width);
    const bool is_provided_for = job.verdict_word && report::is_provided_for(*job.verdict_word);
    if (each_entry || !is_provided_for) print_ways_out(job, each_entry, width);
  }
  if (!answer.note.empty()) {
    std::cout << '\n';
    print_lines(wrap(answer.note, 0, terminal_width().value_or(default_width)));
  }
  std::cout << printable(moment) << '\n';
  if (!each_entry) return;
  for (const auto& explanation : answer.explanations) print_explanation(explanation, width);
}

}  // namespace glidepath::cli
