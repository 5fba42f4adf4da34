#include "model/stated_size.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "model/row.hpp"

namespace glidepath {
namespace {

std::optional<Count> whole_number(const Value& value, Count absent) {
  if (value.is_absent()) return absent;
  const auto number = value.string() ? parse_integer(trim(*value.string())) : value.integer();
  return number && *number >= -1'000'000 && *number <= 1'000'000 ? number : std::nullopt;
}

/// GLIDEIN_Resource_Slots is a list such as `GPUs,2,type=main;ioslot,1`. A pilot has no GPU unless that names
/// them. With no count it detects them, which gives `unknown_amount` here.
double stated_gpus(std::string_view resources) {
  for (const auto resource : split(resources, ";")) {
    std::vector<std::string> fields;  // Empty ones too, since a field may go by its position.
    boost::split(fields, resource, boost::is_any_of(","));
    if (!equal_ignoring_case(trim(fields.front()), "GPUs")) continue;
    std::string_view count = fields.size() > 1 ? fields[1] : std::string_view();
    for (const std::string_view field : fields) {
      if (trim(field).starts_with("number=")) count = field.substr(field.find('=') + 1);
    }
    return quantity(Value::from_literal(trim(count))).value_or(unknown_amount);
  }
  return 0;
}

}  // namespace

std::optional<Count> cpus_of(const Ad& entry) {
  const auto fixed = whole_number(entry["GLIDEIN_CPUS"], 1);
  return fixed > 0 ? fixed : whole_number(entry["GLIDEIN_ESTIMATED_CPUS"], 1);
}

Count nodes_of(const Ad& entry) {
  return std::max<Count>(whole_number(entry["GLIDEIN_NODES"], 1).value_or(1), 1);
}

bool describes_pilots(std::string_view attribute) {
  static const AttributeNames others{"AuthenticatedIdentity",
                                     "AuthenticationMethod",
                                     "DaemonStartTime",
                                     "GLIDEIN_Downtime_Comment",
                                     "GLIDEIN_In_Downtime",
                                     "LastHeardFrom",
                                     "MyAddress",
                                     "MyCurrentTime",
                                     "MyType",
                                     "Name",
                                     "SupportedSignTypes",
                                     "TargetType"};
  if (attribute.starts_with("Glidein")) return attribute.starts_with("GlideinParam");
  return !attribute.starts_with("Web") && !attribute.starts_with("PubKey") &&
         !attribute.starts_with("Update") && !others.contains(attribute);
}

const Value& pilot_setting(const Ad& entry, const config::PilotSettings& ours, const std::string& name) {
  if (const auto& constant = entry[name]; !constant.is_absent()) return constant;
  if (const auto& attr = ours.attrs[name]; !attr.is_absent()) return attr;
  return entry["GlideinParam" + name];
}

StatedSize::StatedSize(const Ad& entry, const config::PilotSettings& ours) {
  const auto setting = [&](const char* name) -> const Value& { return pilot_setting(entry, ours, name); };
  const auto count = [](const Value& value) {
    return positive_number(value).transform(
        [](double number) { return std::clamp(std::round(number), 1.0, 1e6); });
  };
  const auto cpus = count(setting("GLIDEIN_CPUS"));
  const auto estimate = count(setting("GLIDEIN_ESTIMATED_CPUS"));
  const auto resources = setting("GLIDEIN_Resource_Slots").string().value_or("");
  const auto gpus = stated_gpus(resources);
  cores_are_open = !cpus && !estimate && !setting("GLIDEIN_CPUS").is_absent();
  startds = static_cast<Count>(count(setting("GLIDEIN_NODES")).value_or(1) *
                               count(setting("GLIDEIN_MULTIGLIDEIN")).value_or(1));

  const auto memory = positive_number(setting("GLIDEIN_MaxMemMBs")).value_or(unknown_amount);
  at_most = {{cpus.value_or(unknown_amount), memory, gpus, unknown_amount}};
  assumed = {
      {cpus.value_or(estimate.value_or(1)), memory, gpus == unknown_amount ? 1 : gpus, unknown_amount}};

  // A pilot whose main slot has further resources makes that partitionable, whatever the layout.
  const auto layout =
      setting("SLOTS_LAYOUT").string().or_else([&] { return entry["GLIDEIN_SlotsLayout"].string(); });
  if (layout != "fixed" || resources.contains("main")) return;
  slots = static_cast<Count>(assumed.free.cpus);
  assumed.free.memory /= assumed.free.cpus;
  at_most.free.memory /= cpus.value_or(1);
  for (auto* room : {&assumed, &at_most}) {
    room->free.cpus = 1;
    room->divisible = false;
  }
}

std::optional<double> positive_number(const Value& value) {
  const auto number = quantity(value.string() ? Value::from_literal(trim(*value.string())) : value);
  return number > 0.0 ? number : std::nullopt;
}

}  // namespace glidepath
