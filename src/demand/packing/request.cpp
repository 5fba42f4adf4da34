#include "demand/packing/request.hpp"

#include <algorithm>

namespace glidepath::demand::packing {
namespace {

using Effect = TriggeredLimit::Effect;

/// Beyond this many, only half of the planned pilots are queued at once. The Factory replaces each that
/// starts, and a shorter queue leaves less to remove when the jobs have gone elsewhere.
constexpr Count queued_in_full = 16;

SizingStep::Figure amount(double value) {
  return value == unknown_amount ? SizingStep::Figure("unknown") : SizingStep::Figure(value);
}

void add_supply_steps(const EntrySupply& entry, std::vector<SizingStep>& steps) {
  const auto& pilot = entry.variants.front();
  steps.push_back({"cores in a pilot",
                   pilot.cpus(),
                   "slots: {}, each with {} MB and {} GPUs",
                   {pilot.slots, amount(pilot.slot.free.memory), pilot.slot.free.gpus}});
  if (entry.is_known()) {
    steps.push_back({"pilots seen",
                     entry.after.pilots.count,
                     "that is the most common of their variants, of which we keep {}",
                     {std::ssize(entry.variants) - 1}});
  } else {
    steps.push_back(
        {"pilots seen", Count{0}, "so a new one is judged by the entry's ad, and by our attrs and start"});
  }
  steps.push_back({"jobs that fit one", entry.jobs_that_fit, "idle or not yet materialised"});
  if (entry.jobs_ruled_out > 0)
    steps.push_back(
        {"jobs that do not", entry.jobs_ruled_out, "by their size, their Requirements or the pilots' START"});
  if (entry.jobs_passing_over > 0)
    steps.push_back({"left out", entry.jobs_passing_over,
                     "the negotiator keeps passing over several slots here that accept them"});
  steps.push_back({"placed in free slots",
                   entry.jobs_in_free_slots,
                   "waiting or expected jobs; {} slots here have a core free, are alive and have not retired",
                   {std::ssize(entry.free_slots->all())}});
  if (entry.slots_passed_over > 0)
    steps.push_back(
        {"slots not counted", entry.slots_passed_over, "they stay free while jobs that they accept wait"});
  if (entry.room_at_factory && entry.planned >= *entry.room_at_factory)
    steps.push_back({"limited to", *entry.room_at_factory, "new pilots, by the limits in the Factory's ad"});
}

void add_planning_steps(const EntrySupply& entry, std::vector<SizingStep>& steps) {
  if (const Count expected = std::llround(entry.expected_jobs_in_new_pilots); expected > 0)
    steps.push_back(
        {"forecast", expected, "jobs that are not queued yet, expected by the last hour's arrivals"});
  if (entry.probes > 0)
    steps.push_back({"probes", entry.probes, "to see whether a pilot here suits jobs that wait"});
  if (entry.places_kept > 0) {
    steps.push_back({"places kept",
                     entry.places_kept,
                     "its queue takes {} minutes, and recent jobs could run nowhere else",
                     {Count{std::llround(entry.after.usual_delay / 60)}}});
  }
  steps.push_back(
      {"pilots planned",
       entry.planned,
       "for {} waiting jobs that no free slot takes; the cheapest pilots of all entries come first",
       {Count{std::llround(entry.jobs_in_new_pilots)}}});
}

void add_reliability_steps(const EntrySupply& entry, std::vector<SizingStep>& steps) {
  const auto& reliability = entry.reliability;
  if (!entry.takes_requests)
    return steps.push_back({"takes no share", Count{0}, "its last request could not be sent"});
  switch (reliability.trouble) {
    case Reliability::Trouble::none: return;
    case Reliability::Trouble::slow:
      return steps.push_back(
          {"limited to",
           reliability.most,
           "no pilot has joined for {} minutes, so each counts for {}%; jobs with nowhere else get more",
           {Count{reliability.waited.count() / 60}, Count{std::llround(100 * reliability.trust)}}});
    case Reliability::Trouble::not_submitted:
      return steps.push_back(
          {"limited to", reliability.most, "a probe: the Factory is asked, and queues no pilot"});
    case Reliability::Trouble::not_joining:
      return steps.push_back(
          {"limited to", reliability.most, "a probe: its pilots run, and do not join the pool"});
    case Reliability::Trouble::held:
      return steps.push_back({"limited to", reliability.most, "a probe: the Factory holds our pilots there"});
  }
}

Count pilots_to_queue(const EntrySupply& entry, std::span<const LimitCheck> checks,
                      const config::GroupLimits& limits, RequestSize& size) {
  for (const auto& check : checks) {
    if (check.count >= check.limit.max) check.trigger(Effect::stop, size);
  }
  if (entry.planned == 0) return 0;
  auto idle = std::min(entry.planned, (queued_in_full + entry.planned) / 2);
  if (idle < entry.planned)
    size.steps.push_back({"queued at once", idle, "the first {}, and half of the rest", {queued_in_full}});
  if (idle > limits.max_idle_per_entry) {
    idle = limits.max_idle_per_entry;
    size.steps.push_back({"limited to", idle, "idle_glideins_per_entry.max"});
  }
  for (const auto& check : checks) {
    if (check.count < check.limit.curb) continue;
    idle = std::max<Count>(idle / 2, 1);
    check.trigger(Effect::curb, size);
  }
  return idle;
}

Proposal proposal_for(const EntrySupply& entry, Count idle, const config::RemovalPolicy& removal) {
  const auto& plan = entry.seen->plan;
  if (removal.disabled) return {.why = "removal.type is disable"};
  if (plan.pilots && plan.pilots->idle <= idle + removal.margin)
    return {.why = "no more are queued than the request and its margin"};
  // A Factory that is late to see a pilot start could remove it as a queued one.
  if (plan.pilots && plan.pilots->idle + plan.pilots->running - entry.pilots_in_pool <= idle + removal.margin)
    return {.why = "some that the Factory counts as queued have joined the pool"};
  return {.level = Removal::idle,
          .margin = removal.margin,
          .why = plan.pilots ? "more are queued than the request and its margin"
                             : "the Factory gives no count, so there may be a surplus"};
}

}  // namespace

SizedEntry request_for(EntrySupply entry, std::span<const LimitCheck> checks, const config::Group& group) {
  RequestSize size{.why_no_pilot = entry.lost_its_share ? NoPilot::shared_limit : NoPilot::supply_suffices};
  const auto& plan = entry.seen->plan;
  if (!plan.down) {
    auto& steps = size.steps;
    add_supply_steps(entry, steps);
    add_reliability_steps(entry, steps);
    add_planning_steps(entry, steps);
    size.idle = pilots_to_queue(entry, checks, group.limits, size);
    size.growth = entry.planned;
    const auto lost = entry.planned > 0 ? entry.reliability.lost : 0;
    size.max = std::min(entry.pilots_in_pool + lost + entry.planned, group.limits.max_running_per_entry);
    steps.push_back(
        {"REQUEST idle", size.idle, size.idle > 0 ? "pilots to keep queued" : "no pilot to queue"});
    steps.push_back(
        {"REQUEST max",
         size.max,
         "{} planned + {} in the pool + {} long missing from it, within running_glideins_per_entry.max",
         {entry.planned, entry.pilots_in_pool, lost}});
  }
  const auto idle = size.idle;
  return {.size = std::move(size),
          .removal = proposal_for(entry, idle, group.removal),
          .starved_jobs = idle == 0 && entry.takes_requests ? entry.jobs_with_nowhere_else : 0,
          .largest_pilot = entry.largest_pilot(),
          .learned = std::move(entry.after)};
}

}  // namespace glidepath::demand::packing
