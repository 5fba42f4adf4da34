#include <fmt/ranges.h>

#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/monitor_client.hpp"
#include "cli/status/text.hpp"
#include "daemon/control_protocol.hpp"

namespace glidepath::cli {
namespace {

std::string owner_name(const std::optional<std::string>& owner) { return owner.value_or("(owner unknown)"); }

std::string wait_and_example(const std::optional<report::WaitingSince>& since,
                             const std::optional<report::ExampleJob>& example) {
  return fmt::format(
      "{}{}", since ? fmt::format(", since {}{}", since->time, since->or_earlier ? " or earlier" : "") : "",
      example ? fmt::format(", such as {} on {}", example->id, example->schedd) : "");
}

Lines cause_lines(const report::JobCause& cause, std::size_t width) {
  const auto shares = cause.owners | std::views::transform([&](const report::OwnerShare& each) {
                        return cause.owner_count == 1
                                   ? owner_name(each.owner)
                                   : fmt::format("{} ({})", owner_name(each.owner), each.count);
                      });
  const auto others = cause.owner_count - std::ssize(cause.owners);
  auto lines = wrap(fmt::format("{}: {}", counted(cause.count, "job"), cause.why), 2, width);
  return lines += wrap(fmt::format("of {}{}{}", fmt::join(shares, ", "),
                                   others > 0 ? " and " + counted(others, "other") : "",
                                   wait_and_example(cause.since, cause.example)),
                       4, width);
}

Lines row_lines(const report::JobRow& row, std::size_t width) {
  auto lines = wrap(fmt::format("{}: {}", counted(row.count, "job"), row.why), 2, width);
  return lines +=
         wrap(fmt::format("of {}{}", owner_name(row.owner), wait_and_example(row.since, row.example)), 4,
              width);
}

Lines verdict_lines(const report::VerdictTotal& total, const report::JobsReport& jobs, bool by_owner,
                    std::size_t width) {
  Lines lines{"", fmt::format("{}: {}", total.verdict, total.count)};
  if (by_owner) {
    for (const auto& row : jobs.rows) lines += row.verdict == total.verdict ? row_lines(row, width) : Lines{};
    return lines;
  }
  for (const auto& cause : total.causes) lines += cause_lines(cause, width);
  if (const auto more = total.cause_count - std::ssize(total.causes); more > 0)
    lines.push_back(fmt::format("  ({} not shown; see --all or --owner)", counted(more, "smaller cause")));
  return lines;
}

}  // namespace

std::string jobs_heading(const report::JobsSummary& jobs) {
  std::vector<std::string> parts;
  for (const auto& total : jobs.verdicts) {
    if (total.count > 0) parts.push_back(fmt::format("{} {}", total.count, total.verdict));
  }
  if (jobs.complete)
    return fmt::format("Waiting jobs: {}",
                       parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", ")));
  return fmt::format("Waiting jobs: {}{}", fmt::join(parts, ", "),
                     parts.empty() ? "unknown" : ", and perhaps others");
}

ExitCode list_jobs(const Invocation& invocation, const JobsQuestion& question) {
  const auto jobs = invocation.url ? jobs_from_monitor(*invocation.url, question.owner)
                                   : daemon::fetch_jobs(invocation.state_dir, question.owner);
  if (!jobs) return give_up(jobs.error());
  if (invocation.json) {
    print_json(to_json(*jobs));
    return success;
  }
  const auto& summary = jobs->summary;
  const auto width = terminal_width().value_or(default_width);
  auto lines = wrap(jobs_heading(summary), 0, width);
  if (!summary.complete) {
    lines += wrap(summary.unseen_schedds.empty()
                      ? "The pool collector is failing or has just started, so not every schedd may be known."
                      : "These schedds cannot be read: " + first_few(summary.unseen_schedds, 10),
                  0, width);
  }
  for (const auto& total : summary.verdicts) {
    if (total.count > 0) lines += verdict_lines(total, *jobs, question.all || question.owner, width);
  }
  print_lines(lines);
  return success;
}

}  // namespace glidepath::cli
