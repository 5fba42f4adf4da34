#include "report/monitor/metrics.hpp"

#include "report/headline.hpp"
#include "report/monitor/exposition.hpp"
#include "version.hpp"

namespace glidepath::monitor {
namespace {

std::optional<double> seconds_of(std::optional<Duration> took) {
  return took.transform([](Duration each) { return std::chrono::duration<double>(each).count(); });
}

Labels labels_of(const Labels& before, const Reason& reason) {
  return before.with("rule", reason.rule()).with("reason", reason.name());
}

Labels labels_of(const GroupEntry& where) {
  return Labels()
      .with("group", where.first)
      .with("factory", where.second.collector)
      .with("entry", where.second.name);
}

void add_process(Exposition& out, bool alive) {
  out.add("build_info", "The version that runs.", Labels().with("version", GLIDEPATH_VERSION), 1);
  out.add("alive", "Whether the supervisor answers and ends its cycles.", {}, alive);
}

void add_service(Exposition& out, const report::Overview& overview) {
  const auto& status = overview.status;
  out.add("info", "The frontend's name and role.",
          Labels().with("name", status.config->name).with("role", overview.role()), 1);
  out.add("cycles_total", "Cycles since the start.", {}, status.cycle);
  out.add("interval_seconds", "The configured time between cycles.", {}, status.config->interval.count());
  const auto& timing = status.timing;
  for (const auto& [phase, took] : {std::pair{"observe", timing.observe}, std::pair{"plan", timing.plan},
                                    std::pair{"gate", timing.gate}, std::pair{"publish", timing.publish}}) {
    out.add("cycle_phase_seconds", "How long each phase last took.", Labels().with("phase", phase),
            seconds_of(took));
  }
  out.add("warnings", "Warnings in the status.", {}, status.warnings.size());
  out.add("config_last_reload_successful", "Whether the latest reload, if any, succeeded.", {},
          !overview.observations.reload_error);
  out.add("log_lines_dropped_total", "Log lines that nothing took in time.", {}, status.dropped_log_lines);
  for (const auto& withdrawal : status.withdrawing) {
    out.add("factory_withdrawing", "A dropped Factory that may still hold our requests.",
            Labels().with("factory", withdrawal.first), 1);
  }
  out.add("requests_state", "Whether pilots are being requested.",
          Labels().with("state", to_string(headline_of(overview).state)), 1);

  out.add("gate_open", "Whether removal is allowed.", {}, status.gate_reasons.empty());
  for (const auto& reason : status.gate_reasons)
    out.add("gate_reason", "Why all removal is blocked.", labels_of({}, reason).with("source", reason.source),
            1);
}

void add_source(Exposition& out, const report::SourceView& source) {
  const auto labels = Labels().with("kind", source.id.kind_name()).with("source", source.id.name);
  if (source.has_answered || source.failure != nullptr)
    out.add("source_up", "Whether the latest answer was proven.", labels, source.failure == nullptr);
  if (source.failure != nullptr)
    out.add("source_failure", "How a source is failing.",
            labels.with("failure", to_string(source.failure->kind)), 1);
  out.add("source_ignored", "Whether an operator has set the source aside.", labels, source.ignored);
  out.add("source_answer_seconds", "How long the latest read took.", labels, seconds_of(source.took));
}

void add_credential(Exposition& out, const report::CredentialView& credential) {
  const auto labels = Labels().with("kind", credential.id.kind).with("credential", credential.id.name);
  const auto known = credential.validity.value_or(Validity{});
  out.add("credential_usable", "Whether the credential can be read and is valid.", labels,
          credential.validity.has_value());
  out.add("credential_issue_timestamp_seconds", "When the credential was issued.", labels,
          known.issued ? known.issued : known.not_before);
  out.add("credential_expiry_timestamp_seconds", "When the credential expires.", labels, known.expires);
}

void add_entry(Exposition& out, const std::string& group, const report::EntryView& view) {
  const auto& entry = *view.decision;
  const auto labels = labels_of({group, entry.id()});
  if (const auto& counts = entry.plan->counts) {
    out.add("entry_idle_jobs", "Idle jobs that match the entry.", labels, counts->jobs.idle.jobs());
    out.add("entry_running_jobs", "Jobs running at the entry.", labels, counts->jobs.running_here);
    out.add("entry_slots", "The group's slots at the entry.", labels, counts->slots.total);
  }
  if (const auto& pilots = entry.plan->pilots) {
    out.add("entry_idle_pilots", "Queued pilots, by the Factory's count.", labels, pilots->idle);
    out.add("entry_running_pilots", "Running pilots, by the Factory's count.", labels, pilots->running);
    out.add("entry_held_pilots", "Held pilots, by the Factory's count.", labels, pilots->held);
  }
  out.add("entry_requested_idle_pilots", "Pilots to keep queued.", labels, entry.not_sent ? 0 : entry.idle);
  out.add("entry_requested_max_pilots", "Pilots to allow in all.", labels, entry.not_sent ? 0 : entry.max);
  if (const auto level = entry.plan->removal.level; level != Removal::no)
    out.add("entry_removal_proposed", "A removal that the planner wants.",
            labels.with("level", to_string(level)), 1);
  if (view.removal != Removal::no) {
    out.add("entry_removal_permitted", "A removal that the gate allows.",
            labels.with("level", to_string(view.removal)), 1);
  }
}

void add_group(Exposition& out, const report::GroupView& group) {
  const auto& plan = *group.decision->plan;
  const auto labels = Labels().with("group", group.name());
  for (const auto view : {Visibility::full, Visibility::partial, Visibility::blind}) {
    out.add("group_view", "How much of its pool the group sees.", labels.with("view", to_string(view)),
            plan.visibility == view);
  }
  out.add("group_idle_jobs", "Idle jobs.", labels, group.seen(plan.jobs.counts.idle));
  out.add("group_unmatched_jobs", "Idle jobs that match no entry.", labels, group.unmatched_jobs());
  out.add("group_running_jobs", "Running jobs.", labels, group.seen(plan.jobs.counts.running));
  out.add("group_slots", "Slots of the group's pilots.", labels, group.seen(plan.slots.group.total));
  if (group.pilots) {
    out.add("group_idle_pilots", "Queued pilots, by the Factories' counts.", labels, group.pilots->idle);
    out.add("group_running_pilots", "Running pilots, by the Factories' counts.", labels,
            group.pilots->running);
    out.add("group_held_pilots", "Held pilots, by the Factories' counts.", labels, group.pilots->held);
  }
  out.add("group_requested_idle_pilots", "Pilots to keep queued.", labels, group.sent.idle);
  out.add("group_requested_max_pilots", "Pilots to allow in all.", labels, group.sent.max);
  out.add("group_entries", "Entries that the group selects.", labels, plan.entries.size());
  out.add("group_entries_not_sent", "Entries that get no request.", labels, group.not_sent);
  out.add("group_removals_proposed", "Entries where the planner wants a removal.", labels, group.proposed);
  out.add("group_removals_permitted", "Entries where the gate allows one.", labels, group.permitted);
  for (const auto& [kind, count] : group.reasons) {
    out.add("group_removals_held", "Removals that a rule blocks or lowers.",
            labels_of(labels, {kind, {}, {}, {}}), count);
  }
}

void add_problems(Exposition& out, const health::Problems& problems) {
  for (const auto& [where, at_entry] : problems) {
    for (const auto& problem : at_entry.problems) {
      out.add("entry_problem", "A problem at the entry.",
              labels_of(where).with("site", at_entry.site).with("problem", to_string(problem.kind)), 1);
    }
  }
}

void add_usage(Exposition& out, const report::Observations& observed) {
  for (const auto& [where, use] : observed.usage.core_seconds) {
    const auto labels = Labels().with("group", where.group).with("site", where.site);
    for (const auto& [state, seconds] :
         {std::pair{"busy", use.busy}, std::pair{"idle", use.idle}, std::pair{"retiring", use.retiring}}) {
      out.add("core_seconds_total", "Core-seconds of our pilots, by what the cores did.",
              labels.with("state", state), seconds);
    }
  }
  out.add("accounting_unknown_seconds_total", "Time for which no core-seconds could be counted.", {},
          observed.unknown_seconds);
}

}  // namespace

std::string metrics_of(const cycle::Status& status, report::Detail detail,
                       const report::Observations& observed) {
  const report::Overview overview(status, observed);
  Exposition out;
  add_process(out, /*alive=*/true);
  add_service(out, overview);
  for (const auto& source : overview.sources) add_source(out, source);
  for (const auto& credential : overview.credentials) add_credential(out, credential);
  for (const auto& group : overview.groups) {
    add_group(out, group);
    if (detail == report::Detail::brief) continue;
    for (const auto& entry : group.entries) add_entry(out, group.name(), entry);
  }
  add_problems(out, overview.problems);
  add_usage(out, observed);
  return out.text();
}

std::string bare_metrics(bool alive) {
  Exposition out;
  add_process(out, alive);
  return out.text();
}

}  // namespace glidepath::monitor
