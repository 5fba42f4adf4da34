#include "publish/stage/stage.hpp"

#include "cli/commands.hpp"
#include "cli/tables.hpp"

namespace glidepath::cli {

ExitCode build_stage(const Invocation& invocation) {
  const auto manifest = stage::build(*invocation.config);
  if (!manifest) return give_up(manifest.error());
  auto groups = Json::object();
  Rows rows{{"GROUP", "URL", "DESCRIPTION"}};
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
    print_json({{"groups", groups}});
  } else {
    print_table(rows);
  }
  return success;
}

}  // namespace glidepath::cli
