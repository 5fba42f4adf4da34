#include "report/build_report.hpp"

#include <unistd.h>

#include <algorithm>

#include "cycle/operator_command.hpp"
#include "report/health/symptoms.hpp"
#include "version.hpp"

namespace glidepath::report {
namespace {

using health::Problem;
using health::ProblemKind;

template <class Key, class Value>
std::optional<Value> value_at(const std::map<Key, Value>& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> in_seconds(std::optional<Duration> took) {
  return took.transform([](Duration each) { return std::chrono::duration<double>(each).count(); });
}

// ---- Sources and credentials

std::optional<Authentication> authentication_of(const safety::SourceStatus& source) {
  const auto* queue = source.proof() == nullptr ? nullptr : std::get_if<QueuePtr>(&source.proof()->snapshot);
  if (queue == nullptr) return std::nullopt;
  return (*queue)->over_ssl ? Authentication::SSL : Authentication::IDTOKENS;
}

const safety::SourceStatus& worst_side_of_factory(const std::string& collector, const cycle::Status& status) {
  using enum SourceId::Kind;
  for (const auto kind : {factory, publishing, heartbeat}) {
    const auto side = status.sources.find({kind, collector});
    if (side != status.sources.end() && side->second.failure() != nullptr) return side->second;
  }
  return status.sources.at({factory, collector});
}

std::vector<SourceReport> source_reports(const cycle::Status& status) {
  using Kind = SourceId::Kind;
  std::vector<SourceReport> reports;
  for (const auto& [id, source] : status.sources) {
    if (id.as_shown() != id) continue;
    const auto& worse = id.kind == Kind::factory ? worst_side_of_factory(id.name, status) : source;
    const bool fails = worse.failure() != nullptr;
    const auto if_well = source.proof() != nullptr ? SourceState::ok : SourceState::waiting;
    reports.push_back({.kind = id.kind,
                       .name = id.name,
                       .state = fails ? SourceState::failing : if_well,
                       .authentication = authentication_of(source),
                       .answer_seconds = in_seconds(value_at(status.timing.answers, id)),
                       .failures_in_a_row = worse.failures_in_a_row,
                       .ignored = source.ignored,
                       .ignored_until = source.ignored ? value_at(status.ignored_until, id) : std::nullopt,
                       .failure = fails ? std::optional(*worse.failure()) : std::nullopt,
                       .hidden = !fails && !id.traits().is_remote});
  }
  return reports;
}

bool refuses(const SourceReport& source, const Path& token_file, const config::Config& config) {
  using enum Failure::Kind;
  if (!source.failure || (source.failure->kind != authentication && source.failure->kind != authorisation))
    return false;
  const auto factory = std::ranges::find(config.factories, source.name, &config::Factory::collector);
  const bool is_factory = source.kind == SourceId::Kind::factory && factory != config.factories.end();
  return (is_factory ? factory->token_dir : config.pool.token_dir) / token_file.filename() == token_file;
}

/// Every publish reads all credentials, so the latest one is enough.
std::vector<CredentialReport> credential_reports(const cycle::Status& status,
                                                 const std::vector<SourceReport>& sources) {
  const auto read_at = [](const auto& each) { return each.second->expiries.time(); };
  const auto latest = std::ranges::max_element(status.publish_results, {}, read_at);
  if (latest == status.publish_results.end()) return {};
  std::vector<CredentialReport> reports;
  for (auto [id, validity] : latest->second->expiries.all()) {
    if (validity && validity->ends_within({}, status.now.unix_time))
      validity = fail("it expired at {}", format_time(*validity->expires));
    const auto known = validity.value_or(Validity{});
    reports.push_back({.kind = id.kind,
                       .name = id.name,
                       .problem = validity ? std::nullopt : std::optional(validity.error()),
                       .refused_by = {},
                       .issued = known.issued ? known.issued : known.not_before,
                       .expires = known.expires,
                       .checked = read_at(*latest)});
    for (const auto& source : sources) {
      if (refuses(source, id.name, *status.config))
        reports.back().refused_by.push_back(SourceId{source.kind, source.name}.label());
    }
  }
  return reports;
}

// ---- Problems

/// `not_sent` is a problem at once, but the observer hears of a cycle only after its publish, and `plan` has
/// no observer. So the decisions say where it is, and the observer only since when.
void refresh_not_sent(const cycle::Status& status, health::Problems& problems) {
  using enum health::Symptom::State;
  const bool is_known_anywhere = std::ranges::any_of(problems, [](const auto& each) {
    return std::ranges::contains(each.second.problems, ProblemKind::not_sent, &Problem::name);
  });
  for (const auto& group : status.decisions->groups) {
    for (const auto& decision : group.entries) {
      if (!decision.not_sent && !is_known_anywhere) continue;  // Spares nearly every row the look-up.
      const GroupEntry where{group.group->name, decision.id()};
      const auto symptom = status.input->followed.contains(decision.id().collector)
                               ? health::Symptom{}
                               : health::not_sent(decision);
      if (symptom.state == unknown || (symptom.state == absent && !problems.contains(where))) continue;
      problems[where].site = site_of(*decision.plan->entry);
      auto& list = problems[where].problems;
      const auto known = std::ranges::find(list, ProblemKind::not_sent, &Problem::name);
      const auto since = known == list.end() ? status.input->now.unix_time : known->since;
      if (known != list.end()) list.erase(known);
      if (symptom.state == present)
        list.push_back({ProblemKind::not_sent, since, symptom.detail, symptom.remedy});
    }
  }
}

/// Without `not_sent`, which is no fault of the site's, and is in the headline.
std::vector<SickSite> sick_sites(const health::Problems& problems) {
  std::map<std::pair<ProblemKind, std::string>, SickSite> found;
  for (const auto& [where, at_entry] : problems) {
    for (const auto& problem : at_entry.problems) {
      if (problem.name == ProblemKind::not_sent) continue;
      auto& site = found[{problem.name, at_entry.site}];
      if (++site.entry_count == 1 || problem.since < site.problem.since)
        site = {at_entry.site, site.entry_count, where.first, where.second.name, problem};
    }
  }
  return std::ranges::to<std::vector>(found | std::views::values);
}

bool sees_all_sites(const Snapshot& snapshot, const std::vector<GroupReport>& groups) {
  return snapshot.pool && !snapshot.pool->young && std::ranges::none_of(groups, [](const GroupReport& group) {
           return group.view == Visibility::blind || group.lower_bounds.pilots;
         });
}

// ---- Orders and warnings

/// False while a Factory fails, since its entries are unknown then.
bool covers_no_entry(const Scope& scope, const std::vector<GroupReport>& groups) {
  return !groups.empty() && std::ranges::all_of(groups, [&](const GroupReport& group) {
    const auto is_covered = [&](const EntryReport& row) { return row.is_in(scope, group.name); };
    return group.failing_factories.empty() && std::ranges::none_of(group.selected_entries(), is_covered);
  });
}

std::vector<OrderReport> order_reports(const cycle::Status& status, const std::vector<GroupReport>& groups) {
  std::vector<OrderReport> orders;
  const auto add = [&](OrderKind kind, const auto& order) {
    orders.push_back({kind, cycle::describe(order.scope), order.end});
    if (covers_no_entry(order.scope, groups)) orders.back().covers_no_entry = true;
  };
  for (const auto& downtime : status.orders.downtimes) {
    add(OrderKind::down, downtime);
    if (!downtime.reason.empty()) orders.back().reason = downtime.reason;
    if (downtime.configured) orders.back().configured = true;
    if (downtime.start > status.now.unix_time) orders.back().from = downtime.start;
  }
  for (const auto& drain : status.orders.drains)
    add(drain.level == Removal::all ? OrderKind::drain_all : OrderKind::drain, drain);
  return orders;
}

std::vector<SimilarWarnings> similar_warnings(const Warnings& warnings) {
  std::map<Warning::Topic, std::vector<std::size_t>> by_topic;
  for (std::size_t i = 0; i < warnings.size(); ++i) by_topic[warnings[i].topic()].push_back(i);
  std::vector<SimilarWarnings> kinds;
  for (const auto& indexes : by_topic | std::views::values)
    kinds.push_back({std::ssize(indexes), warnings[indexes.front()].text, indexes});
  std::ranges::stable_sort(kinds, {}, &SimilarWarnings::count);
  return kinds;
}

void shorten(StatusReport& report) {
  const auto cut = [](auto& list) { list.resize(std::min<std::size_t>(list.size(), 50)); };
  cut(report.requests.obstacles);
  cut(report.sick_sites);
  cut(report.warning_kinds);
  cut(report.warnings);
  for (auto& kind : report.warning_kinds) kind.indexes.reset();
  for (auto& group : report.groups) group.entries = group.old_entries = std::nullopt;
}

}  // namespace

ReasonReport reason_report(const Reason& reason) {
  return {std::string(reason.rule()), reason.kind, reason.source, reason.detail, reason.remedy};
}

GateReport gate_report(const std::vector<Reason>& reasons) {
  using enum Reason::Kind;
  GateReport gate{reasons.empty(), {}, {}};
  std::map<std::pair<Reason::Kind, std::string>, std::pair<std::size_t, std::set<std::string>>> by_remedy;
  for (const auto& reason : reasons) {
    gate.reasons.push_back(reason_report(reason));
    // The remedy for a vanished schedd has its name in it, and is otherwise the same for all.
    auto& [index, sources] = by_remedy[{reason.kind, reason.kind == schedd_vanished ? "" : reason.remedy}];
    if (sources.empty()) {
      index = gate.causes.size();
      const bool transient =
          reason.kind == settling || reason.kind == no_answer_yet || reason.kind == young_collector;
      gate.causes.push_back({gate.reasons.back(), 0, transient});
    }
    sources.insert(reason.source);
    gate.causes[index].other_sources = std::ssize(sources) - 1;
  }
  std::ranges::stable_sort(gate.causes, {}, &Cause::transient);
  return gate;
}

StatusReport group_figures(const cycle::Status& status) {
  StatusReport figures{};
  figures.time = status.now.unix_time;
  if (!status.decisions) return figures;
  for (const auto& group : status.decisions->groups)
    figures.groups.push_back(group_report(status, group, {}, {}, Detail::brief));
  return figures;
}

Report build_report(const cycle::Status& status, Detail detail, const Observations& observed) {
  const auto& config = *status.config;
  const auto& timing = status.timing;
  auto ha = ha_report(status);
  const auto of_two = status.follows ? Role::follower : Role::leader;
  Report report{
      {.name = config.name,
       .version = GLIDEPATH_VERSION,
       .pid = ::getpid(),
       .role = ha ? of_two : Role::primary,
       .ha = std::move(ha),
       .time = status.now.unix_time,
       .interval_seconds = config.interval.count(),
       .cycle = status.cycle,
       .config_hash = fmt::format("{:016x}", config.text_hash),
       .reload_error = observed.reload_error,
       .dropped_log_lines = status.dropped_log_lines,
       .phase_seconds = {in_seconds(timing.observe), in_seconds(timing.plan), in_seconds(timing.gate),
                         in_seconds(timing.publish)},
       .requests = {RequestsState::starting, "The first cycle has not ended"},
       .gate = gate_report(status.gate_reasons),
       .sources = source_reports(status),
       .warning_count = std::ssize(status.warnings),
       .warning_kinds = similar_warnings(status.warnings),
       .warnings = std::ranges::to<std::vector>(status.warnings | std::views::transform(&Warning::text))},
      observed.problems,
      status.traffic};
  std::ranges::copy_if(report.gate.reasons, std::back_inserter(report.second_writers),
                       [](const ReasonReport& each) { return each.reason == Reason::Kind::second_writer; });
  for (const auto& [collector, failure] : status.withdrawing)
    report.withdrawing.push_back({collector, failure.transform([](auto& each) { return each.detail; })});
  if (status.decisions) {
    if (!status.input->follows) refresh_not_sent(status, report.problems);
    for (const auto& group : status.decisions->groups)
      report.groups.push_back(group_report(status, group, observed, report.problems, detail));
    report.tiers = tier_reports(*status.decisions, status.input->snapshot);
    report.all_sites_seen = sees_all_sites(status.input->snapshot, report.groups);
    auto jobs = build_jobs_report(status, observed, std::nullopt);
    report.jobs = std::move(jobs.summary);
    report.job_rows = std::move(jobs.rows);
    report.jobs_by_group = std::move(jobs.by_group);
    report.requests = headline_of(report, status.input->followed);
  }
  if (report.ha && status.follows) report.requests = headline_of_follower(*report.ha);
  report.sick_sites = sick_sites(report.problems);
  report.sick_site_count = std::ssize(report.sick_sites);
  report.credentials = credential_reports(status, report.sources);
  report.orders = order_reports(status, report.groups);
  if (detail == Detail::brief) shorten(report);
  return report;
}

}  // namespace glidepath::report
