#include "config/sizing.hpp"

#include <fmt/format.h>

#include "config/reader.hpp"

namespace glidepath::config {
namespace {

/// A name in another scope would be undefined, and then no slot would count.
Expression read_slot_match(const Field& field) {
  std::string text = "true";
  field.read(text);
  const auto expression = Expression::parse(text);
  if (!expression) {
    field.error(expression.error());
    return Expression::constant(true);
  }
  const auto& names = expression->references();
  for (const auto* misplaced : {&names.own, &names.target, &names.entry}) {
    for (const auto& name : *misplaced)
      field.error(fmt::format("reads only `job.` and `slot.`; did you mean 'job.{0}' or 'slot.{0}'?", name));
  }
  return *expression;
}

}  // namespace

PolicyTraits Sizing::traits() const {
  switch (policy) {
    case Policy::classic: return {.unit = Unit::slots, .follows_removal_type = true};
    case Policy::packing:
      return {.unit = Unit::pilots,
              .judges_slots = true,
              .shares_limits = true,
              .follows_tiers = true,
              .sends_probes = true,
              .trusts_entry_name = true,
              .unlike_glideinwms = "counts only the capacity that jobs can use",
              .of_jobs =
                  "RequestDisk AutoClusterId TotalSubmitProcs JobMaterializeDigestFile "
                  "JobMaterializeNextProcId JobMaterializeLimit JobMaterializePaused JobMaterializeMaxIdle",
              .of_slots = "Disk TotalSlotMemory TotalSlotDisk DaemonStartTime GLIDEIN_ToDie UpdatesTotal",
              .of_entries =
                  "GlideinConfigPerEntryMaxGlideins GlideinConfigPerEntryMaxIdle "
                  "GlideinConfigDefaultPerFrontendMaxGlideins GlideinConfigDefaultPerFrontendMaxIdle "
                  "GlideinConfigPerFrontendMaxGlideins GlideinConfigPerFrontendMaxIdle "
                  "GlideinMonitorTotalStatusIdle GlideinMonitorTotalStatusRunning"};
  }
  std::unreachable();
}

Sizing::Attributes Sizing::attributes() const {
  Attributes read{.job = {"RequestMemory", "RequestGPUs"},  // For starved jobs and rule R13.
                  .slot = {},
                  .entry = {}};
  const auto own = traits();
  if (own.judges_slots) {
    read.job.merge(AttributeNames(slot_match.references().job));
    read.slot = slot_match.references().slot;
  }
  for (const auto name : split(own.of_jobs, " ")) read.job.emplace(name);
  for (const auto name : split(own.of_slots, " ")) read.slot.emplace(name);
  for (const auto name : split(own.of_entries, " ")) read.entry.emplace(name);
  return read;
}

bool Sizing::operator==(const Sizing& other) const {
  return policy == other.policy && slot_match.text() == other.slot_match.text() &&
         eagerness == other.eagerness && requirements == other.requirements;
}

void read_sizing(Section& section, Sizing& sizing) {
  section["policy"].choose(sizing.policy);
  section["requirements"].choose(sizing.requirements);
  sizing.slot_match = sizing.slot_match && read_slot_match(section["slot_match"]);
  const auto eagerness = section["eagerness"];
  if (eagerness.read(sizing.eagerness) && !(sizing.eagerness >= 0.25 && sizing.eagerness <= 4))
    eagerness.error("must be from 0.25 to 4");
}

}  // namespace glidepath::config
