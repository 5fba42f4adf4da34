#include "report/health/symptoms.hpp"

#include "base/text.hpp"

namespace glidepath::health {
namespace {

using State = Symptom::State;

// Fewer running pilots than this may have no slot just because they are still starting.
constexpr Count many_running_pilots = 5;

Symptom unknown() { return {State::unknown}; }

/// A Factory never clears its attribute that says this limit was reached, so the counts are compared instead.
std::optional<std::string> stopped_at_held_limit(const EntryPlan& plan, const ClientStatus& client) {
  const auto asked = client.counters[FactoryCounter::RequestedIdle];
  const auto granted = client.counters[FactoryCounter::RequestedAdjustedIdle];
  const auto held = plan.entry->ad["GlideinMonitorTotalStatusHeld"].number();
  const auto limit = plan.entry->ad["GlideinConfigPerEntryMaxHeld"].number();
  if (!asked || !granted || !held || !limit || *granted >= *asked || *held < *limit) return std::nullopt;
  return fmt::format("it submits none, since {} of all its clients' pilots are held and its limit is {}",
                     *held, *limit);
}

Symptom held(const EntryPlan& plan, const ClientStatus& client) {
  const auto stopped = stopped_at_held_limit(plan, client);
  if (!plan.pilots || !plan.pilots->held) return unknown();
  const auto& pilots = *plan.pilots;
  if (*pilots.held == 0 && !stopped) return {State::intermittent};
  return {
      State::present,
      fmt::format("the Factory was last seen holding {}, with {} queued and {} running{}",
                  counted(*pilots.held, "pilot"), pilots.idle, pilots.running,
                  stopped ? "; " + *stopped : ""),
      "ask the Factory's operators for the hold reason, which only their queue has; often the site refuses "
      "our credential"};
}

/// Pilots that queue while others run mean only that the site is full, unless its CE has accepted none of
/// them.
Symptom not_starting(const EntryFacts& seen) {
  if (!seen.plan.pilots) return unknown();
  const auto& pilots = *seen.plan.pilots;
  if (seen.plan.down || pilots.idle == 0) return {};
  const bool reaches_site = seen.client.counters[FactoryCounter::StatusWait].value_or(0) < pilots.idle;
  const bool some_run = pilots.running > 0 || seen.slots > 0;
  if (some_run && (reaches_site || seen.running_count_rose)) return {};
  return {State::present,
          fmt::format("{} queued and none started{}{}; a full site looks the same",
                      counted(pilots.idle, "pilot"), some_run ? " beside older ones that run" : "",
                      reaches_site ? "" : ", and the site has accepted none"),
          reaches_site ? "ask the site whether it is full, and whether our pilots can get a share of it"
                       : "ask the Factory's operators whether they can reach the site's CE"};
}

/// Packing asks an entry whose pilots do not join for only a few. So under that policy a low count of running
/// pilots does not show that the problem is over.
Symptom not_joining(const EntryFacts& seen) {
  if (!seen.plan.pilots || !seen.slots) return unknown();
  const auto running = seen.plan.pilots->running;
  const bool few = running < many_running_pilots;
  if (*seen.slots > 0 || (few && !seen.group.sizing.traits().sends_probes)) return {};
  if (running == 0) return {State::intermittent};
  return {few ? State::weak : State::present,
          fmt::format("the Factory runs {}, and the pool shows none", counted(running, "pilot")),
          "see whether the site's nodes reach the stage and the collector, and whether it takes the pilots' "
          "token; with the attr `GLIDEIN_Report_Failed: ALWAYS` a pilot names a script that fails"};
}

Symptom failing_validation(const EntryPlan& plan, std::optional<Count> slots) {
  if (!plan.counts) return unknown();
  const auto& seen = plan.counts->slots;
  if (seen.failure_reports == 0) return slots ? Symptom{} : unknown();
  return {State::present,
          fmt::format("pilots fail in {}: the pool has {}, and {} at work",
                      seen.failed_script.empty() ? "a script that they do not name" : seen.failed_script,
                      counted(seen.failure_reports, "failure report"), counted(seen.pilots, "pilot")),
          "read their reasons with `condor_status -constraint GLIDEIN_Failed -af GLIDEIN_Entry_Name "
          "GLIDEIN_FAILURE_REASON`"};
}

Symptom starved(const EntryPlan& plan) {
  if (!plan.counts) return unknown();
  if (plan.starved_jobs == 0) return {};
  if (plan.largest_pilot) {  // The policy has gone by what fits.
    return {State::present,
            fmt::format("no pilot is asked for because of idle slots, in which the {} waiting do not start",
                        counted(plan.starved_jobs, "job")),
            "the negotiator passes over slots that accept the jobs: look at quotas and concurrency limits, "
            "and at `condor_q -better-analyze`"};
  }
  return {State::present,
          fmt::format("no pilot is asked for because of {}, which cannot run the {} waiting",
                      counted(plan.counts->slots.idle, "idle slot"), counted(plan.starved_jobs, "job")),
          "compare the jobs' size with the slots'; `policy: packing` counts only slots that fit, and "
          "`idle_vms_per_entry` sets the limit"};
}

}  // namespace

Symptoms symptoms_of(const EntryFacts& seen) {
  return {{ProblemKind::not_submitted, not_submitted(seen)},
          {ProblemKind::failing_validation, failing_validation(seen.plan, seen.slots)},
          {ProblemKind::held, held(seen.plan, seen.client)},
          {ProblemKind::not_joining, not_joining(seen)},
          {ProblemKind::starved, starved(seen.plan)},
          {ProblemKind::not_starting, not_starting(seen)}};
}

Symptom not_sent(const EntryDecision& decision) {
  if (!decision.plan->counts) return unknown();
  const auto jobs = decision.plan->counts->jobs.idle.jobs();
  if (jobs == 0 || !decision.not_sent) return {};
  return {State::present,
          fmt::format("no request can be sent for {}: {}", counted(jobs, "idle job"), *decision.not_sent),
          remedy_for_not_sent};
}

Symptom stranded(const GroupEntry& where, const PilotCounts& last_count, std::optional<Count> slots) {
  const auto& [idle, running, held] = last_count;
  if (idle + running + held.value_or(0) + slots.value_or(0) == 0) return {};
  return {
      State::present,
      fmt::format("it gets no request, and the Factory last counted {} queued, {} running and {} held; the "
                  "pool shows {}",
                  idle, running, held ? fmt::to_string(*held) : "?", slots ? counted(*slots, "slot") : "?"),
      fmt::format("running pilots end by themselves; to remove the queued ones, `glidepath drain --group {} "
                  "--entry {}`",
                  where.first, where.second.short_name())};
}

}  // namespace glidepath::health
