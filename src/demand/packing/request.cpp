#include "demand/packing/request.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "demand/packing/congestion.hpp"
#include "demand/packing/group_demand.hpp"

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
                   {entry.slots_with_room}});
  if (entry.slots_passed_over > 0)
    steps.push_back(
        {"slots not counted", entry.slots_passed_over, "they stay free while jobs that they accept wait"});
  if (entry.room_at_factory && entry.planned >= *entry.room_at_factory)
    steps.push_back({"limited to", *entry.room_at_factory, "new pilots, by the limits in the Factory's ad"});
}

void add_tier_steps(const EntrySupply& entry, const config::Tier* tier, std::vector<SizingStep>& steps) {
  if (const auto& congestion = entry.after.congestion; congestion.is_full()) {
    steps.push_back(
        {"counted on",
         std::min(entry.counted_on, entry.planned),
         "pilots stayed queued while it ran {}, so jobs beyond these may go to a later tier or group",
         {congestion.full_at}});
  }
  if (tier == nullptr) return;
  const std::string_view name = tier->name;
  if (tier->after > Seconds{0}) {
    steps.push_back({"tier",
                     name,
                     "only for jobs that have waited {} seconds, and that no earlier one serves",
                     {tier->after.count()}});
  } else {
    steps.push_back(
        {"tier", name,
         entry.is_later ? "only for jobs that no earlier one serves" : "the first that has entries"});
  }
  if (!entry.tier_limit.empty()) steps.push_back({"limited to", entry.planned, "new pilots, by the tier"});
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

Count pilots_to_queue(const EntrySupply& entry, const config::GroupLimits& limits, RequestSize& size) {
  for (const auto& check : entry.checks) {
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
  for (const auto& check : entry.checks) {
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

void set_maximum(const EntrySupply& entry, const config::Tier* tier, const config::GroupLimits& limits,
                 RequestSize& size) {
  const auto lost = entry.planned > 0 ? entry.reliability.lost : 0;
  const auto usual = std::min(entry.pilots_in_pool + lost + entry.planned, limits.max_running_per_entry);
  size.max = usual;
  if (size.idle > 0) size.max = std::min(size.max, entry.present + entry.planned);
  // A budget commits the whole maximum, so that is no more than can be queued now.
  if (const auto& pilots = entry.seen->plan.pilots; size.idle > 0 && tier != nullptr && tier->budget)
    size.max = std::min(size.max, (pilots ? pilots->running : entry.present) + size.idle);
  size.growth =
      size.max < usual ? std::clamp<Count>(size.max - entry.present, 0, entry.planned) : entry.planned;
  size.steps.push_back(
      {size.max < usual ? "maximum" : "REQUEST max",
       usual,
       "{} planned + {} in the pool + {} long missing from it, within running_glideins_per_entry.max",
       {entry.planned, entry.pilots_in_pool, lost}});
  if (size.max < usual)
    size.steps.push_back(
        {"REQUEST max", size.max,
         "the tier's limits count all of it, so it is only what the Factory runs and may queue"});
}

RequestSize size_of_request(const EntrySupply& entry, const PlanInput& input) {
  RequestSize size{.why_no_pilot = entry.lost_its_share ? NoPilot::shared_limit : NoPilot::supply_suffices};
  const auto& plan = entry.seen->plan;
  if (plan.down) return size;
  const auto* const tier = plan.tier ? &input.config.tiers[plan.tier->tier] : nullptr;
  add_supply_steps(entry, size.steps);
  add_reliability_steps(entry, size.steps);
  add_tier_steps(entry, tier, size.steps);
  add_planning_steps(entry, size.steps);
  size.idle = pilots_to_queue(entry, input.group.limits, size);
  size.steps.push_back(
      {"REQUEST idle", size.idle, size.idle > 0 ? "pilots to keep queued" : "no pilot to queue"});
  set_maximum(entry, tier, input.group.limits, size);
  return size;
}

/// Congestion needs only the pool, so a schedd that is always failing does not keep jobs from a later tier.
LearnedOfEntry learned_at(EntrySupply& entry, bool is_asked, bool learns_all, const config::Config& config) {
  auto congestion = entry.after.congestion;
  congestion.wanted = 0;
  if (is_asked && entry.jobs_in_new_pilots > 0 && jobs_may_pass_on(config)) {
    const auto share =
        entry.jobs_in_new_pilots / (entry.jobs_in_new_pilots + entry.expected_jobs_in_new_pilots);
    congestion.wanted = entry.awaited + std::llround(std::ceil(share * static_cast<double>(entry.planned)));
  }
  entry.after.was_asked = is_asked;
  auto learned = learns_all ? std::move(entry.after) : LearnedOfEntry(entry.before());
  learned.congestion = congestion.wanted > 0 || congestion.is_full() ? congestion : Congestion{};
  return learned;
}

}  // namespace

void make_requests(Draft& draft) {
  const auto& input = draft.input;
  const auto demand = std::move(draft.sized.demand);
  const bool learns_all = may_learn(input);
  for (auto&& [entry, outlook] : std::views::zip(demand->entries, draft.sized.outlook.entries)) {
    auto size = size_of_request(entry, input);
    const auto idle = size.idle;
    const auto asked =
        input.is_sent ? idle : client_status_at(input, entry.seen->plan.entry->id).published_idle;
    outlook.tier_limit = std::move(entry.tier_limit);
    outlook.is_later = entry.is_later;
    outlook.is_full = entry.after.congestion.is_full() && entry.counted_on <= entry.planned;
    draft.sized.entries.push_back(
        {.size = std::move(size),
         .removal = proposal_for(entry, idle, input.group.removal),
         .starved_jobs = idle == 0 && entry.takes_requests ? entry.jobs_with_nowhere_else : 0,
         .largest_pilot = entry.largest_pilot(),
         .learned = learned_at(entry, entry.takes_requests && asked > 0, learns_all, input.config)});
  }
}

}  // namespace glidepath::demand::packing
