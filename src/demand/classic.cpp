#include "demand/free_slots.hpp"
#include "demand/limit_checks.hpp"
#include "demand/outlook_by_size.hpp"

namespace glidepath::demand {
namespace {

RequestSize size_entry(const View& view, const SeenEntry& entry) {
  const auto& jobs = entry.plan.counts.value().jobs;
  const auto pilots = jobs.idle.pilots(jobs.cpus_per_pilot);
  auto size = size_request({.pilots_for_idle_jobs = pilots,
                            .pilots_for_old_jobs = jobs.old.pilots(jobs.cpus_per_pilot),
                            .pilots_running_jobs = jobs.pilots_running_jobs,
                            .slots = entry.slots},
                           view.slots, view.input.group, view.input.config.limits);
  size.steps.insert(size.steps.begin(),
                    {{"this entry's share", jobs.idle.proportional(),
                      "a job that matches k entries gives each 1/k of itself"},
                     {"pilots to run them", pilots, "at {} cores a pilot", {jobs.cpus_per_pilot}}});
  if (entry.plan.counts->slots.idle > 0) size.why_no_pilot = NoPilot::idle_slots_suffice;
  return size;
}

bool is_stopped_by_idle_slots(const SeenEntry& entry, const RequestSize& size) {
  const auto& jobs = entry.plan.counts.value().jobs;
  if (jobs.idle.jobs() == 0 || size.idle > 0 || entry.drained) return false;
  return entry.slots.idle >= jobs.idle.pilots(jobs.cpus_per_pilot) || is_stopped_by_idle_limit(size);
}

/// GlideinWMS expects any idle slot to run any idle job. This counts the jobs that fit none of them.
void count_starved(const View& view, const EntrySet& stopped, Sized& sized) {
  const auto& input = view.input;
  auto slots = free_slots(*input.snapshot.pool, input.group.client_name, input.now);
  std::vector<const FreeSlots*> by_entry;
  by_entry.reserve(view.entries.size());
  for (const auto& entry : view.entries) by_entry.push_back(&slots[entry.plan.entry->id.name]);
  for (const auto& kind : idle_kinds(view.matching)) {
    for_each_in(*kind.entries & stopped, [&](std::size_t i) {
      if (!by_entry[i]->any_fits(kind.size)) sized.entries[i].starved_jobs += kind.counts.idle;
    });
  }
}

Sized size_as_glideinwms(const View& view) {
  Sized sized;
  EntrySet stopped;
  for (const auto& entry : view.entries) {
    auto& result = sized.entries.emplace_back();
    if (!entry.plan.down) result.size = size_entry(view, entry);
    result.removal = propose_removal(entry.memory.history, view.input.group.removal);
    stopped.push_back(!entry.plan.down && is_stopped_by_idle_slots(entry, result.size));
  }
  if (stopped.any()) count_starved(view, stopped, sized);
  sized.outlook = outlook_by_size(view);
  return sized;
}

}  // namespace

const Policy classic_policy{cpus_of, size_as_glideinwms};

}  // namespace glidepath::demand
