#include "report/monitor/metrics.hpp"

#include "report/monitor/exposition.hpp"
#include "version.hpp"

namespace glidepath::monitor {
namespace {

Labels entry_labels(const std::string& group, const std::string& factory, const std::string& entry) {
  return Labels().with("group", group).with("factory", factory).with("entry", entry);
}

/// "At least 0" says nothing.
std::optional<Count> unless_unknown(std::optional<Count> count, bool is_lower_bound) {
  return is_lower_bound && count == 0 ? std::nullopt : count;
}

void add_process(Exposition& out, bool alive) {
  out.add("build_info", "The version that runs.", Labels().with("version", GLIDEPATH_VERSION), 1);
  out.add("alive", "Whether the supervisor answers and ends its cycles.", {}, alive);
}

void add_service(Exposition& out, const report::Report& status) {
  out.add("info", "The frontend's name and role.",
          Labels().with("name", status.name).with("role", status.role), 1);
  out.add("cycles_total", "Cycles since the start.", {}, status.cycle);
  out.add("interval_seconds", "The configured time between cycles.", {}, status.interval_seconds);
  const auto& [observe, plan, gate, publish] = status.phase_seconds;
  for (const auto& [phase, seconds] :
       {std::pair{"observe", observe}, {"plan", plan}, {"gate", gate}, {"publish", publish}})
    out.add("cycle_phase_seconds", "How long each phase last took.", Labels().with("phase", phase), seconds);
  out.add("warnings", "Warnings in the status.", {}, status.warning_count);
  out.add("config_last_reload_successful", "Whether the latest reload, if any, succeeded.", {},
          !status.reload_error);
  out.add("log_lines_dropped_total", "Log lines that nothing took in time.", {}, status.dropped_log_lines);
  const auto& [open, replaced, overdue] = status.traffic;
  out.add("actor_requests_open", "The supervisor's requests that await an answer.", {}, open);
  out.add("actor_requests_overdue_total", "Requests that an actor did not answer in time.", {}, overdue);
  out.add("actors_replaced_total", "Actors that were stuck, and were replaced.", {}, replaced);
  for (const auto& withdrawal : status.withdrawing) {
    out.add("factory_withdrawing", "A dropped Factory that may still hold our requests.",
            Labels().with("factory", withdrawal.factory), 1);
  }
  out.add("requests_state", "Whether pilots are being requested.",
          Labels().with("state", status.requests.state), 1);
  out.add("second_writers", "Other services that are seen to write under our name.", {},
          std::ssize(status.second_writers));

  out.add("gate_open", "Whether removal is allowed.", {}, status.gate.open);
  for (const auto& each : status.gate.reasons) {
    out.add("gate_reason", "Why all removal is blocked.",
            Labels().with("rule", each.rule).with("reason", each.reason).with("source", each.source), 1);
  }
}

void add_ha(Exposition& out, const report::HaReport& ha) {
  for (const auto& at : ha.factories) {
    out.add("ha_leader", "Which instance leads at the Factory.",
            Labels().with("factory", at.factory).with("leader", at.leader), 1);
  }
  out.add("ha_takeover_possible", "Whether the instance that does not lead could take over now.", {},
          ha.takeover.possible);
  for (const auto& obstacle : ha.takeover.obstacles)
    out.add("ha_takeover_obstacle", "What stands in the way of a takeover.",
            Labels().with("kind", obstacle.kind), 1);
}

void add_source(Exposition& out, const report::SourceReport& source) {
  const auto labels = Labels().with("kind", source.kind).with("source", source.name);
  if (source.state != report::SourceState::waiting)
    out.add("source_up", "Whether the latest answer was proven.", labels, !source.failure);
  if (source.failure)
    out.add("source_failure", "How a source is failing.", labels.with("failure", source.failure->kind), 1);
  out.add("source_ignored", "Whether an operator has set the source aside.", labels, source.ignored);
  out.add("source_answer_seconds", "How long the latest read took.", labels, source.answer_seconds);
}

void add_credential(Exposition& out, const report::CredentialReport& credential) {
  const auto labels = Labels().with("kind", credential.kind).with("credential", credential.name);
  out.add("credential_usable", "Whether the credential can be read and is valid.", labels,
          !credential.problem);
  if (const auto time = credential.issued)
    out.add("credential_issue_timestamp_seconds", "When the credential was issued.", labels, time->unix_time);
  if (const auto time = credential.expires)
    out.add("credential_expiry_timestamp_seconds", "When the credential expires.", labels, time->unix_time);
}

void add_entry(Exposition& out, const report::GroupReport& group, const report::EntryReport& entry) {
  const auto labels = entry_labels(group.name, entry.factory, entry.entry);
  const auto& bounds = group.lower_bounds;
  out.add("entry_idle_jobs", "Idle jobs that match the entry.", labels,
          unless_unknown(entry.idle_jobs, entry.idle_jobs_is_lower_bound));
  out.add("entry_running_jobs", "Jobs running at the entry.", labels,
          unless_unknown(entry.running_jobs, bounds.jobs));
  out.add("entry_slots", "The group's slots at the entry.", labels,
          unless_unknown(entry.slots, bounds.slots));
  if (const auto& pilots = entry.pilots) {
    out.add("entry_idle_pilots", "Queued pilots, by the Factory's count.", labels, pilots->idle);
    out.add("entry_running_pilots", "Running pilots, by the Factory's count.", labels, pilots->running);
    out.add("entry_held_pilots", "Held pilots, by the Factory's count.", labels, pilots->held);
  }
  out.add("entry_requested_idle_pilots", "Pilots to keep queued.", labels, entry.sent.idle);
  out.add("entry_requested_max_pilots", "Pilots to allow in all.", labels, entry.sent.max);
  if (const auto level = entry.proposed; level != Removal::no)
    out.add("entry_removal_proposed", "A removal that the planner wants.", labels.with("level", level), 1);
  if (const auto level = entry.request.removal; level != Removal::no)
    out.add("entry_removal_permitted", "A removal that the gate allows.", labels.with("level", level), 1);
}

void add_group(Exposition& out, const report::GroupReport& group) {
  const auto labels = Labels().with("group", group.name);
  for (const auto view : {Visibility::full, Visibility::partial, Visibility::blind})
    out.add("group_view", "How much of its pool the group sees.", labels.with("view", view),
            group.view == view);
  const auto& bounds = group.lower_bounds;
  for (const auto& [figures, is_partial] : {std::pair{"jobs", bounds.jobs},
                                            {"slots", bounds.slots},
                                            {"pilots", bounds.pilots},
                                            {"requests", bounds.requests}}) {
    out.add("group_lower_bound", "Whether these figures count only the part that can be seen.",
            labels.with("figures", figures), is_partial);
  }
  out.add("group_idle_jobs", "Idle jobs.", labels, unless_unknown(group.idle_jobs, bounds.jobs));
  out.add("group_unmatched_jobs", "Idle jobs that match no entry.", labels,
          unless_unknown(group.unmatched_jobs, bounds.jobs));
  out.add("group_running_jobs", "Running jobs.", labels, unless_unknown(group.running_jobs, bounds.jobs));
  out.add("group_slots", "Slots of the group's pilots.", labels, unless_unknown(group.slots, bounds.slots));
  if (const auto& pilots = group.pilots) {
    out.add("group_idle_pilots", "Queued pilots, by the Factories' counts.", labels,
            unless_unknown(pilots->idle, bounds.pilots));
    out.add("group_running_pilots", "Running pilots, by the Factories' counts.", labels,
            unless_unknown(pilots->running, bounds.pilots));
    out.add("group_held_pilots", "Held pilots, by the Factories' counts.", labels,
            unless_unknown(pilots->held, bounds.pilots));
  }
  out.add("group_requested_idle_pilots", "Pilots to keep queued.", labels,
          unless_unknown(group.request.idle, bounds.requests));
  out.add("group_requested_max_pilots", "Pilots to allow in all.", labels,
          unless_unknown(group.request.max, bounds.requests));
  out.add("group_entries", "Entries that the group selects.", labels, group.entry_count);
  out.add("group_entries_not_sent", "Entries that get no request.", labels, group.not_sent_count);
  const auto& removals = group.removals;
  out.add("group_removals_proposed", "Entries where the planner wants a removal.", labels, removals.proposed);
  out.add("group_removals_permitted", "Entries where the gate allows one.", labels, removals.permitted);
  for (const auto& [rule, reason, count, routine] : removals.held) {
    out.add("group_removals_held", "Removals that a rule blocks or lowers.",
            labels.with("rule", rule).with("reason", reason), count);
  }
  if (!group.entries) return;
  for (const auto& entry : group.selected_entries()) add_entry(out, group, entry);
}

void add_budget(Exposition& out, const Labels& labels, const report::BudgetReport& budget) {
  const auto unix_time = [](const auto& time) {
    return time.transform([](auto each) { return each.unix_time; });
  };
  out.add("budget_state", "Whether the budget lets pilots be asked for.", labels.with("state", budget.state),
          1);
  out.add("budget_amount", "What the period may cost.", labels, budget.amount);
  out.add("budget_spent", "What the period has cost so far.", labels, budget.spent);
  out.add("budget_committed", "The most that the present and requested pilots can still cost.", labels,
          budget.committed);
  out.add("budget_left", "What is neither spent nor committed.", labels, budget.left);
  out.add("budget_burn_rate", "What was spent in an average hour of the last day.", labels, budget.burn_rate);
  out.add("budget_runs_out_timestamp_seconds", "When it runs out at that rate, if that is within the period.",
          labels, unix_time(budget.runs_out_at));
  out.add("budget_period_end_timestamp_seconds", "When the period ends.", labels, unix_time(budget.until));
}

void add_tier(Exposition& out, const report::TierReport& tier) {
  const auto labels = Labels().with("tier", tier.name);
  out.add("tier_entries", "Entries in the tier.", labels, tier.entry_count);
  out.add("tier_cores", "Cores of pilots that run, are queued or held, or are asked for.", labels,
          tier.cores);
  out.add("tier_running_cores", "Cores of running pilots.", labels, tier.running_cores);
  out.add("tier_queued_cores", "Cores of queued pilots.", labels, tier.queued_cores);
  out.add("tier_lower_bound", "Whether the cores are only those that can be seen.", labels,
          tier.cores_are_lower_bounds);
  out.add("tier_max_cores", "The configured cap.", labels, tier.max_cores);
  if (tier.budget) add_budget(out, labels, *tier.budget);
}

void add_waiting_jobs(Exposition& out, const report::Report& status) {
  using report::JobVerdict;
  if (!status.jobs) return;
  const auto& jobs = *status.jobs;
  out.add("jobs_waiting_complete", "Whether every schedd's jobs can be seen.", {}, jobs.complete);
  auto counts = status.jobs_by_group;
  for (const auto& total : jobs.verdicts) {
    if (jobs.complete) {
      for (const auto& group : status.groups) counts.try_emplace({group.name, total.verdict});
    }
    if (total.since) {
      out.add("jobs_waiting_since_timestamp_seconds",
              "When the longest-waiting job became idle, or a time after that.",
              Labels().with("verdict", total.verdict), total.since->time.unix_time);
    }
  }
  for (const auto& [key, count] : counts)
    out.add("jobs_waiting", "Idle jobs by verdict.",
            Labels().with("group", key.first).with("verdict", key.second), count);

  constexpr Count most_rows = 10;  // Of one verdict. Strangers choose the labels.
  std::map<JobVerdict, Count> rows;
  for (const auto& row : status.job_rows) {
    if (is_provided_for(row.verdict) || ++rows[row.verdict] > most_rows) continue;
    out.add("jobs_unserved", "The largest sets of jobs that are not provided for.",
            Labels().with("verdict", row.verdict).with("owner", row.owner.value_or("")).with("why", row.why),
            row.count);
  }
}

void add_problems(Exposition& out, const health::Problems& problems) {
  for (const auto& [where, at_entry] : problems) {
    const auto labels =
        entry_labels(where.first, where.second.collector, where.second.name).with("site", at_entry.site);
    for (const auto& problem : at_entry.problems)
      out.add("entry_problem", "A problem at the entry.", labels.with("problem", problem.name), 1);
  }
}

void add_usage(Exposition& out, const report::Observations& observed) {
  for (const auto& [where, use] : observed.usage.core_seconds) {
    const auto labels = Labels().with("group", where.group).with("site", where.site);
    for (const auto& [state, seconds] :
         {std::pair{"busy", use.busy}, {"idle", use.idle}, {"retiring", use.retiring}}) {
      out.add("core_seconds_total", "Core-seconds of our pilots, by what the cores did.",
              labels.with("state", state), seconds);
    }
  }
  out.add("accounting_unknown_seconds_total", "Time for which no core-seconds could be counted.", {},
          observed.unknown_seconds);
}

void add_waits(Exposition& out, const report::Observations& observed) {
  for (const auto& [group, waits] : observed.usage.waits) {
    const auto labels = Labels().with("group", group);
    Exposition::Histogram histogram{.up_to = {}, .count = waits.measured(), .sum = waits.waited_seconds};
    for (const auto bound : accounting::round_waits) histogram.up_to[bound] = waits.measured_up_to(bound);
    out.add_histogram("job_wait_seconds", "How long the jobs that started had been idle.", labels, histogram);
    out.add("job_starts_total", "Jobs seen to start, also those whose wait is unknown.", labels,
            waits.started);
    out.add("idle_job_seconds_total", "The time that all jobs have spent idle.", labels,
            waits.idle_job_seconds);
  }
  for (const auto& [group, seconds] : observed.unknown_wait_seconds) {
    out.add("wait_unknown_seconds_total", "Time in which some or all of the group's jobs were not seen.",
            Labels().with("group", group), seconds);
  }
}

}  // namespace

std::string metrics_of(const report::Report& report, const report::Observations& observed) {
  Exposition out;
  add_process(out, /*alive=*/true);
  add_service(out, report);
  if (report.ha) add_ha(out, *report.ha);
  for (const auto& source : report.sources) add_source(out, source);
  for (const auto& credential : report.credentials) add_credential(out, credential);
  for (const auto& group : report.groups) add_group(out, group);
  for (const auto& tier : report.tiers) add_tier(out, tier);
  add_waiting_jobs(out, report);
  add_problems(out, report.problems);
  add_usage(out, observed);
  add_waits(out, observed);
  return out.text();
}

std::string bare_metrics(bool alive) {
  Exposition out;
  add_process(out, alive);
  return out.text();
}

}  // namespace glidepath::monitor
