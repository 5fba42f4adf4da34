#include "model/stated_size.hpp"

#include "model/row.hpp"

namespace glidepath {
namespace {

std::optional<Count> whole_number(const Value& value, Count absent) {
  if (value.is_absent()) return absent;
  const auto number = value.string() ? parse_integer(trim(*value.string())) : value.integer();
  return number && *number >= -1'000'000 && *number <= 1'000'000 ? number : std::nullopt;
}

/// GLIDEIN_Resource_Slots is a list such as `GPUs,2,type=main;ioslot,1`. GPUs with no count are detected
/// by the pilot, which gives `unknown_amount` here.
std::optional<double> stated_gpus(const Ad& entry) {
  const auto resources = entry.text("GLIDEIN_Resource_Slots");
  for (const auto resource : split(resources, ";")) {
    const auto fields = split(resource, ",");
    if (fields.empty() || !equal_ignoring_case(trim(fields[0]), "GPUs")) continue;
    auto count = fields.size() > 1 ? fields[1] : "";
    for (const auto field : fields) {
      if (trim(field).starts_with("number=")) count = field.substr(field.find('=') + 1);
    }
    return quantity(Value::from_literal(trim(count))).value_or(unknown_amount);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Count> cpus_of(const Ad& entry) {
  const auto fixed = whole_number(entry["GLIDEIN_CPUS"], 1);
  return fixed > 0 ? fixed : whole_number(entry["GLIDEIN_ESTIMATED_CPUS"], 1);
}

Count nodes_of(const Ad& entry) {
  return std::max<Count>(whole_number(entry["GLIDEIN_NODES"], 1).value_or(1), 1);
}

StatedSize::StatedSize(const Ad& entry)
    : cpus(positive_number(entry["GLIDEIN_CPUS"]).transform([](double cores) {
        return std::max(std::round(cores), 1.0);
      })),
      memory(positive_number(entry["GLIDEIN_MaxMemMBs"])),
      gpus(stated_gpus(entry)),
      at_most{{cpus.value_or(unknown_amount), memory.value_or(unknown_amount), gpus.value_or(unknown_amount),
               unknown_amount}},
      assumed(at_most) {
  assumed.free.cpus = static_cast<double>(std::max<Count>(cpus_of(entry).value_or(1), 1));
  assumed.free.gpus = gpus == unknown_amount ? 1 : gpus.value_or(0);
}

std::optional<double> positive_number(const Value& value) {
  const auto number = quantity(value.string() ? Value::from_literal(trim(*value.string())) : value);
  return number > 0.0 ? number : std::nullopt;
}

}  // namespace glidepath
