// The commands that show something and tell the service nothing.

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/control.hpp"
#include "cli/survey.hpp"
#include "cli/tables.hpp"
#include "stage/stage.hpp"

namespace glidepath::cli {
namespace {

void print(const Invocation& invocation, const Json& report, bool is_plan) {
  if (invocation.json) {
    std::cout << dump(report, 2) << '\n';
  } else {
    print_report(report, is_plan);
  }
}

}  // namespace

ExitCode plan(const Invocation& invocation) {
  const auto report = survey(invocation.config, service::Mode::plan);
  if (!report) return give_up(report.error());
  print(invocation, Json::parse(service::to_json(*report)), true);
  const bool failed = std::ranges::any_of(report->sources, [](const auto& each) {
    return each.second.proof() == nullptr && !each.second.ignored;
  });
  return failed ? runtime_failure : success;
}

ExitCode status(const Invocation& invocation) {
  const auto report = fetch_status(invocation.config->state_dir);
  if (!report) return give_up(report.error());
  print(invocation, *report, false);
  return success;
}

ExitCode build_stage(const Invocation& invocation) {
  const auto manifest = stage::build(*invocation.config);
  if (!manifest) return give_up(manifest.error());
  auto groups = Json::object();
  std::vector<std::vector<std::string>> rows{{"GROUP", "URL", "DESCRIPTION"}};
  for (const auto& [group, web] : *manifest) {
    groups[group] = {{"WebURL", web.url},
                     {"WebGroupURL", web.group_url},
                     {"WebSignType", "sha1"},
                     {"WebDescriptFile", web.descript_file},
                     {"WebDescriptSign", web.descript_sign},
                     {"WebGroupDescriptFile", web.group_descript_file},
                     {"WebGroupDescriptSign", web.group_descript_sign}};
    rows.push_back({group, web.group_url, web.group_descript_file});
  }
  if (invocation.json) {
    std::cout << dump({{"groups", groups}}, 2) << '\n';
  } else {
    print_table(rows);
  }
  return success;
}

}  // namespace glidepath::cli
