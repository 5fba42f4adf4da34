// What the import has not read: either it needs no counterpart, or it is not part of the format.

#include <algorithm>
#include <array>

#include "migrate/import/frontend.hpp"

namespace glidepath::importer {
namespace {

using Weight = Note::Weight;

struct Needless {
  std::string_view elements;
  std::string_view attributes;
  std::string_view reason;  // Empty if it had no effect in GlideinWMS either.
  Weight weight = Weight::note;
};

constexpr std::string_view gsi =
    "GSI settings (DN, classad_proxy, proxy_DN) are left out: Glidepath authenticates with IDTOKENS, from "
    "each token_dir";
constexpr std::string_view logs = "log settings are left out: Glidepath logs to standard error";
constexpr std::string_view pages = "the settings of the monitoring pages are left out; see monitor.listen";
constexpr std::string_view tuning =
    "the tuning of the Python processes (advertise_*, restart_*, *_workers, check_interval) is left out";

constexpr std::array needless{
    Needless{"collector ccb schedd security", "DN classad_proxy proxy_DN", gsi, Weight::warning},
    Needless{
        "work process_log",
        "base_log_dir extension msg_types min_days max_days max_mbytes backup_count compression structured",
        logs},
    Needless{"monitor monitor_footer",
             "base_dir web_base_url javascriptRRD_dir flot_dir jquery_dir display_txt href_link", pages},
    Needless{
        "frontend processing_workers high_availability",
        "advertise_with_tcp advertise_with_multiple group_parallel_workers restart_attempts restart_interval "
        "matchmakers check_interval",
        tuning},
    Needless{"credential", "vm_id_fname vm_type_fname",
             "vm_id_fname and vm_type_fname are left out, since GlideinWMS dropped them too; set vm_id and "
             "vm_type",
             Weight::warning},
    Needless{"frontend", "advertise_delay frontend_monitor_index_page", ""},
    Needless{"stage security credential", "use_symlink sym_key name", ""},
    Needless{"match_attr", "name type", ""},
    Needless{"ha_frontend", "frontend_name", ""},
    Needless{"file untar_options", "time period prefix cond_attr dir absdir_outattr", ""},
};

/// Each element that need not be read, after its parent.
constexpr std::array unread_elements{"frontend/log_retention",
                                     "log_retention/process_logs",
                                     "process_logs/process_log",
                                     "frontend/monitor",
                                     "frontend/monitor_footer",
                                     "config/processing_workers",
                                     "job/match_attrs",
                                     "factory/match_attrs",
                                     "match_attrs/match_attr",
                                     "file/untar_options",
                                     "high_availability/ha_frontends",
                                     "ha_frontends/ha_frontend"};

void report_setting(const Element& element, const Setting& setting, Notes& notes,
                    std::set<std::string_view>& told) {
  const auto* const known = std::ranges::find_if(needless, [&](const Needless& each) {
    return std::ranges::contains(split(each.elements, " "), element.name) &&
           std::ranges::contains(split(each.attributes, " "), setting.name);
  });
  if (known == needless.end()) {
    notes.unresolved(setting.line, "<{}> has no attribute {} in GlideinWMS 3.10 or 3.11, so it is left out",
                     element.name, setting.name);
  } else if (!known->reason.empty() && told.insert(known->reason).second) {
    notes.add(known->weight, setting.line, known->reason);
  }
}

void report(const Element& element, Notes& notes, std::set<std::string_view>& told) {
  if (element.text_line != 0)
    notes.warn(element.text_line,
               "text inside <{}> is ignored, as it was by GlideinWMS; is this an unfilled template?",
               element.name);
  for (const auto& setting : element.settings) {
    if (!setting.read) report_setting(element, setting, notes, told);
  }
  std::set<std::string_view> read;
  for (const auto& child : element.children) {
    if (child.read) read.insert(child.name);
  }
  for (const auto& child : element.children) {
    if (child.read ||
        std::ranges::contains(unread_elements, fmt::format("{}/{}", element.name, child.name))) {
      report(child, notes, told);
    } else if (read.contains(child.name)) {
      notes.warn(child.line, "this <{}> is left out, since GlideinWMS read only the last one", child.name);
    } else {
      notes.unresolved(child.line,
                       "<{}> does not belong in <{}> in GlideinWMS 3.10 or 3.11, so it is left out",
                       child.name, element.name);
    }
  }
}

}  // namespace

void report_leftovers(const Element& root, Notes& notes) {
  std::set<std::string_view> told;
  report(root, notes, told);
}

}  // namespace glidepath::importer
