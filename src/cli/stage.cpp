#include "publish/stage/stage.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/tables.hpp"

namespace glidepath::cli {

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
