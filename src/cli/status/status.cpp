#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/status/text.hpp"
#include "daemon/control_protocol.hpp"

namespace glidepath::cli {
namespace {

/// A small pool's rows are shown too, if they fit.
Lines screenful(const report::StatusReport& status, std::size_t width) {
  const auto height = terminal_height().value_or(default_height) - 2;  // Less the last line and a prompt.
  auto lines = summary(status, width, height);
  const auto rows = entry_tables(status, {}, false, width);
  return lines += lines.size() + rows.size() <= height
                      ? rows
                      : wrap("For rows, add --all, --problems, --group, --site or --entry.", 0, width);
}

Lines everything(const report::StatusReport& status, std::size_t width) {
  auto lines = summary(status, width, std::nullopt);
  lines.emplace_back();
  lines += source_list(status, width);
  return lines += entry_tables(status, {}, false, width);
}

ExitCode print_rows(const report::StatusReport& status, const RowFilter& filter, std::size_t width) {
  auto lines = entry_tables(status, filter, false, width);
  if (!lines.empty()) {
    print_lines({lines.begin() + 1, lines.end()});
  } else if (filter.scope == Scope{} ||
             !entry_tables(status, {.scope = filter.scope}, false, width).empty()) {
    std::cout << (status.groups.empty() ? "No group has been planned yet.\n"
                                        : "No such row has a problem.\n");
  } else {
    return give_up(
        fmt::format("there is no row for {}; see `glidepath status --all`", cycle::describe(filter.scope)));
  }
  return success;
}

}  // namespace

ExitCode status(const Invocation& invocation, const RowFilter& filter) {
  const auto json = daemon::status_of_any_version(invocation.state_dir);
  if (!json) return give_up(json.error());
  const auto status = daemon::read_status(*json);
  if (invocation.json) {
    if (!status) warn(status.error());
    print_json(*json);
    return success;
  }
  if (!status) return give_up(status.error());
  const auto width = terminal_width().value_or(default_width);
  if (filter.problems || filter.scope != Scope{}) return print_rows(*status, filter, width);
  print_lines(filter.all ? everything(*status, width) : screenful(*status, width));
  return success;
}

}  // namespace glidepath::cli
