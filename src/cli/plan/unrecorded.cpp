#include "cli/plan/unrecorded.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "model/slot_ad.hpp"
#include "records/record.hpp"

namespace glidepath::cli {
namespace {

/// Of these attributes, those that the record lacks, each with its scope.
std::set<std::string> lacking(const cycle::CycleInput& recorded, const config::Group& group,
                              config::Sizing::Attributes wanted) {
  const auto& then = *recorded.setup.config;
  std::set<std::string> names;
  for (const auto& [schedd, queue] : recorded.snapshot.queues) {
    if (!queue || !group.schedds.include(schedd)) continue;
    for (const auto& name : wanted.job) {
      if (!queue->column_of(name)) names.insert("job." + name);
    }
  }
  for (const auto& each : then.groups) {
    for (const auto& name : each.sizing.attributes().slot) wanted.slot.erase(name);
  }
  for (const auto& name : wanted.slot) names.insert("slot." + name);
  for (const auto& name : records::left_out_of_entries(then, wanted.entry)) names.insert("entry." + name);
  return names;
}

config::Sizing::Attributes read_by_expressions(const config::Config& config, const config::Group& group) {
  config::Sizing::Attributes read{group.jobs.references().own, {}, group.entries.references().own};
  read.job.merge(AttributeNames(group.match.references().job));
  read.entry.merge(AttributeNames(group.match.references().entry));
  if (group.sizing.traits().judges_slots) {
    read.job.merge(AttributeNames(group.sizing.slot_match.references().job));
    read.slot = group.sizing.slot_match.references().slot;
  }
  for (const auto& tier : config.tiers) {
    if (tier.covers(group.name)) read.entry.merge(tier.read_of_entries());
  }
  return read;
}

void note_sources(const cycle::CycleInput& recorded, const config::Group& group,
                  std::set<std::string>& notes) {
  constexpr auto unanswered = "a source gave no answer, so differences may be missing";
  const auto& then = *recorded.setup.config;
  if (!recorded.snapshot.has_all_jobs_of(group)) notes.insert(unanswered);
  const auto schedds = then.schedds();
  if (group.schedds.all && !schedds.all) notes.insert("schedds that the service did not name were not read");
  for (const auto& name : group.schedds.names) {
    if (!schedds.include(name)) notes.insert(fmt::format("schedd {} was not read", name));
  }
  for (const auto& collector : group.factories) {
    const auto uses = [&](const config::Group& each) { return each.factories.contains(collector); };
    if (recorded.snapshot.factories.contains(collector)) continue;
    notes.insert(std::ranges::any_of(then.groups, uses) ? unanswered
                                                        : fmt::format("Factory {} was not read", collector));
  }
}

void note_matchmaking(const cycle::CycleInput& recorded, const config::Config& planned,
                      std::set<std::string>& notes) {
  for (const auto& [schedd, queue] : recorded.snapshot.queues) {
    const auto wanted = read_by_start(planned, schedd, {});
    if (!queue || !wanted) continue;
    if (!read_by_start(*recorded.setup.config, schedd, {})) {
      notes.insert("jobs' Requirements were not read, so they rule out no entry");
      continue;
    }
    for (const auto& name : *wanted) {
      if (!queue->read_by_start.contains(name))
        notes.insert(fmt::format("job.{} was not read, so `start` may rule out more than is shown", name));
    }
  }
}

void note_waits(const cycle::CycleInput& recorded, const config::Config& planned,
                std::set<std::string>& notes) {
  const auto& then = recorded.setup.config->tiers;
  for (const auto& tier : planned.tiers) {
    const bool was_counted = tier.after == Seconds{0} || tier.after == long_wait ||
                             tier.after == very_long_wait ||
                             std::ranges::contains(then, tier.after, &config::Tier::after);
    if (!was_counted) {
      notes.insert(fmt::format(
          "the jobs that had waited {} were not counted, so tier {} may be asked for more than is shown",
          format_duration(tier.after), tier.name));
    }
  }
}

}  // namespace

Answerable answerable_from(const cycle::CycleInput& recorded, const config::ConfigPtr& planned) {
  const auto& then = *recorded.setup.config;
  const auto config = std::make_shared<config::Config>(*planned);
  config->groups.clear();
  Answerable found;
  for (const auto& group : planned->groups) {
    if (const auto names = lacking(recorded, group, read_by_expressions(*planned, group)); !names.empty()) {
      found.unrecorded.insert(
          fmt::format("group {} is left as it was, for lack of {}", group.name, fmt::join(names, ", ")));
      const auto same = std::ranges::find(then.groups, group.name, &config::Group::name);
      if (same != then.groups.end()) config->groups.push_back(*same);
      continue;
    }
    found.config = config;
    config->groups.push_back(group);
    note_sources(recorded, group, found.unrecorded);
    if (const auto names = std::ranges::to<std::vector>(lacking(recorded, group, group.sizing.attributes()));
        !names.empty())
      found.unrecorded.insert(fmt::format("the policy goes without {}", first_few(names, 3)));
  }
  if (planned->groups.empty()) found.config = config;
  note_matchmaking(recorded, *config, found.unrecorded);
  note_waits(recorded, *config, found.unrecorded);
  return found;
}

}  // namespace glidepath::cli
