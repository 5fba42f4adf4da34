#include "demand/packing/request.hpp"

#include <algorithm>

namespace glidepath::demand::packing {
namespace {

using Effect = TriggeredLimit::Effect;

/// Beyond this many, only half of the planned pilots are queued at once. The Factory replaces each that
/// starts, and a shorter queue leaves less to remove when the jobs have gone elsewhere.
constexpr Count queued_in_full = 10;

SizingStep::Figure amount(double value) {
  return value == unknown_amount ? SizingStep::Figure("unknown") : SizingStep::Figure(value);
}

void tell_supply(const Site& site, std::vector<SizingStep>& steps) {
  const auto& pilot = site.pilot;
  steps.push_back({"cores in a pilot",
                   pilot.cpus(),
                   "slots: {}, each with {} MB and {} GPUs",
                   {pilot.slots, amount(pilot.slot.free.memory), pilot.slot.free.gpus}});
  steps.push_back({"jobs that fit one", site.jobs_that_fit,
                   "idle or not yet materialised; the others ask for nothing here"});
  if (site.jobs_passing_over > 0)
    steps.push_back({"left out", site.jobs_passing_over,
                     "they keep passing over slots here that fit them; see their Requirements"});
  steps.push_back({"placed in free slots",
                   site.jobs_in_free_slots,
                   "waiting or expected jobs; {} slots here have a core free and have not retired",
                   {std::ssize(site.free_slots->all())}});
}

void tell_standing(const Site& site, std::vector<SizingStep>& steps) {
  const auto& standing = site.standing;
  if (!site.takes_requests)
    return steps.push_back({"takes no share", Count{0}, "its last request could not be sent"});
  switch (standing.trouble) {
    case Standing::Trouble::none: return;
    case Standing::Trouble::slow:
      return steps.push_back(
          {"limited to",
           standing.most,
           "no pilot has joined for {} minutes, so each counts for {}%",
           {Count{standing.waited.count() / 60}, Count{std::llround(100 * standing.trust)}}});
    case Standing::Trouble::not_joining:
      return steps.push_back(
          {"limited to", standing.most, "a probe: its pilots run, and do not join the pool"});
    case Standing::Trouble::held:
      return steps.push_back({"limited to", standing.most, "a probe: the Factory holds our pilots there"});
  }
}

Count pilots_to_queue(const Site& site, std::span<const LimitCheck> checks, const config::GroupLimits& limits,
                      RequestSize& size) {
  for (const auto& check : checks) {
    if (check.count >= check.limit.max) check.trigger(Effect::stop, Unit::pilots, size);
  }
  if (site.planned == 0) return 0;
  auto idle = std::min(site.planned, (queued_in_full + site.planned) / 2);
  if (idle < site.planned)
    size.steps.push_back({"queued at once", idle, "the first {}, and half of the rest", {queued_in_full}});
  if (idle > limits.max_idle_per_entry) {
    idle = limits.max_idle_per_entry;
    size.steps.push_back({"limited to", idle, "idle_glideins_per_entry.max"});
  }
  for (const auto& check : checks) {
    if (check.count < check.limit.curb) continue;
    idle = std::max<Count>(idle / 2, 1);
    check.trigger(Effect::curb, Unit::pilots, size);
  }
  return idle;
}

Proposal proposal_for(const EntryPlan& plan, Count idle, const config::RemovalPolicy& removal) {
  if (removal.disabled || (plan.pilots && plan.pilots->idle <= idle + removal.margin)) return {};
  return {.level = Removal::idle, .margin = removal.margin};
}

}  // namespace

SizedEntry request_for(Site site, std::span<const LimitCheck> checks, const config::Group& group) {
  RequestSize size;
  const auto& plan = site.seen->plan;
  if (!plan.down) {
    auto& steps = size.steps;
    tell_supply(site, steps);
    tell_standing(site, steps);
    steps.push_back({"pilots planned",
                     site.planned,
                     "for {} jobs that no free slot takes; the cheapest pilots of all entries come first",
                     {site.jobs_in_new_pilots}});
    size.idle = pilots_to_queue(site, checks, group.limits, size);
    size.growth = site.planned;
    const auto lost = site.planned > 0 ? site.standing.lost : 0;
    size.max = std::min(site.pilots_in_pool + lost + site.planned, group.limits.max_running_per_entry);
    steps.push_back(
        {"REQUEST idle", size.idle, size.idle > 0 ? "pilots to keep queued" : "no pilot to queue"});
    steps.push_back(
        {"REQUEST max",
         size.max,
         "{} planned + {} in the pool + {} long missing from it, within running_glideins_per_entry.max",
         {site.planned, site.pilots_in_pool, lost}});
  }
  const auto starved =
      is_stopped_by_idle_limit(size) ? site.jobs_without_a_slot : site.jobs_with_nowhere_else;
  const auto idle = size.idle;
  return {.size = std::move(size),
          .removal = proposal_for(plan, idle, group.removal),
          .starved_jobs = idle == 0 && site.takes_requests ? starved : 0,
          .learned = std::move(site.after)};
}

}  // namespace glidepath::demand::packing
