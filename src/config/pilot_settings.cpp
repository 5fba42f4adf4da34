#include "config/pilot_settings.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "config/staging.hpp"

namespace glidepath::config {
namespace {

bool sizes_pilots(const Attr& attr) {
  static const AttributeNames sizes{"GLIDEIN_CPUS",           "GLIDEIN_ESTIMATED_CPUS", "GLIDEIN_MaxMemMBs",
                                    "GLIDEIN_Max_Walltime",   "GLIDEIN_MULTIGLIDEIN",   "GLIDEIN_NODES",
                                    "GLIDEIN_Resource_Slots", "SLOTS_LAYOUT",           "GLIDEIN_Retire_Time",
                                    "GLIDEIN_Job_Max_Time"};
  return sizes.contains(attr.name);
}

/// Records hold these settings, and an attr may be a secret.
Value value_or_hash(const Attr& attr) {
  return sizes_pilots(attr) ? attr.value : std::to_string(stable_hash(attr.value));
}

}  // namespace

bool may_be_secret(const Attr& attr) { return !sizes_pilots(attr) && !attr.glidein_publish; }

PilotSettings pilot_settings(const Staging& top, const Staging& group) {
  PilotSettings settings{
      .attrs = {},
      .published = {"Requirements = GLIDECLIENT_Start && GLIDECLIENT_Group_Start",
                    "GLIDECLIENT_Start = " + top.start, "GLIDECLIENT_Group_Start = " + group.start}};
  // A later setting replaces an earlier one, and a pilot reads its parameters before any constant.
  for (const bool parameters : {true, false}) {
    for (const auto* level : {&top, &group}) {
      for (const auto& attr : level->attrs) {
        if (attr.parameter != parameters) continue;
        settings.attrs.set(attr.name, value_or_hash(attr));
        if (!attr.glidein_publish) continue;
        const auto* const quote = attr.type == Attr::Type::string ? "\"" : "";
        settings.published.push_back(fmt::format("{0} = {1}{2}{1}", attr.name, quote, attr.value));
      }
    }
  }
  return settings;
}

}  // namespace glidepath::config
