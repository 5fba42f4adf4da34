#include "report/status_json.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "base/json.hpp"
#include "cycle/operator_command.hpp"
#include "report/entry_notes.hpp"
#include "report/headline.hpp"
#include "version.hpp"

namespace glidepath::report {
namespace {

/// As much of a list as the detail allows.
auto bounded(const auto& list, Detail detail) {
  constexpr std::size_t few = 50;
  return list | std::views::take(detail == Detail::full ? list.size() : few);
}

template <class List, class Render>
Json array_of(List&& list, Render render) {
  auto json = Json::array();
  for (const auto& each : std::forward<List>(list)) json.push_back(std::invoke(render, each));
  return json;
}

Json time_json(std::optional<UnixTime> time) { return or_null(time.transform(format_time)); }

Json seconds_json(std::optional<Duration> took) {
  return or_null(took.transform([](Duration each) { return std::chrono::duration<double>(each).count(); }));
}

Json reason_json(const Reason& reason) {
  return {{"rule", reason.rule()},
          {"reason", reason.name()},
          {"source", reason.source},
          {"detail", reason.detail},
          {"remedy", reason.remedy}};
}

Json problem_json(const health::Problem& problem) {
  return {{"name", to_string(problem.kind)},
          {"since", format_time(problem.since)},
          {"detail", problem.detail},
          {"remedy", problem.remedy}};
}

Json pilots_json(const std::optional<PilotCounts>& pilots) {
  if (!pilots) return nullptr;
  return {{"idle", pilots->idle}, {"running", pilots->running}, {"held", or_null(pilots->held)}};
}

Json authentication_json(const cycle::Status& status, const SourceId& source) {
  const auto* proof = status.sources.at(source).proof();
  const auto* queue = proof == nullptr ? nullptr : std::get_if<QueuePtr>(&proof->snapshot);
  if (queue == nullptr) return nullptr;
  return name_of((*queue)->over_ssl ? Authentication::ssl : Authentication::idtokens);
}

Json source_json(const cycle::Status& status, const SourceView& source) {
  const auto* failure = source.failure;
  const auto until = status.ignored_until.find(source.id);
  return {{"kind", source.id.kind_name()},
          {"name", source.id.name},
          {"state", to_string(source.state())},
          {"authentication", authentication_json(status, source.id)},
          {"answer_seconds", seconds_json(source.took)},
          {"failures_in_a_row", source.failures_in_a_row},
          {"ignored", source.ignored},
          {"ignored_until",
           source.ignored && until != status.ignored_until.end() ? time_json(until->second) : Json()},
          {"failure", failure == nullptr ? Json()
                                         : Json{{"kind", to_string(failure->kind)},
                                                {"detail", failure->detail},
                                                {"remedy", failure->remedy}}}};
}

Json credential_json(const CredentialView& credential) {
  const auto known = credential.validity.value_or(Validity{});
  return {{"kind", credential.id.kind},
          {"name", credential.id.name},
          {"problem", credential.validity ? Json() : Json(credential.validity.error())},
          {"refused_by", array_of(credential.refused_by, &SourceId::label)},
          {"issued", time_json(known.issued ? known.issued : known.not_before)},
          {"expires", time_json(known.expires)},
          {"checked", format_time(credential.checked)}};
}

Json entry_json(const EntryView& view, const std::string& group, const Orders& orders) {
  const auto& entry = *view.decision;
  const auto& plan = *entry.plan;
  const auto seen = [&](auto figure) { return or_null(plan.counts.transform(figure)); };
  return {{"factory", plan.entry->id.collector},
          {"entry", plan.entry->id.name},
          {"site", site_of(*plan.entry)},
          {"down", plan.down},
          {"idle_jobs", seen([](const auto& counts) { return counts.jobs.idle.jobs(); })},
          {"running_jobs", seen([](const auto& counts) { return counts.jobs.running_here; })},
          {"slots", seen([](const auto& counts) { return counts.slots.total; })},
          {"busy_slots", seen([](const auto& counts) { return counts.slots.in_use; })},
          {"pilots", pilots_json(plan.pilots)},
          {"request",
           {{"idle", entry.idle},
            {"max", entry.max},
            {"removal", to_string(view.removal)},
            {"margin", entry.margin}}},
          {"not_sent", or_null(entry.not_sent)},
          {"problems", array_of(view.problems, problem_json)},
          {"notes",
           array_of(notes_on(plan, group, orders, view.as_of),
                    [](const Note& note) { return Json{{"name", note.name}, {"detail", note.detail}}; })},
          {"lacks", plan.lacks},
          {"limits", array_of(plan.size.limits_triggered, &TriggeredLimit::name)},
          {"proposed", to_string(plan.removal.level)},
          {"reasons", array_of(entry.reasons, reason_json)}};
}

/// An entry that the group no longer selects keeps a row while pilots are stranded there.
void add_stranded_rows(Json& rows, const GroupView& group, const health::Problems& problems) {
  std::set<EntryId> listed;
  for (const auto* views : {&group.entries, &group.old_entries}) {
    for (const auto& view : *views) listed.insert(view.decision->id());
  }
  for (const auto& [where, left] : problems) {
    if (where.first != group.name() || listed.contains(where.second) ||
        !std::ranges::contains(left.problems, health::ProblemKind::stranded, &health::Problem::kind)) {
      continue;
    }
    const EntryPlan plan{.entry = std::make_shared<Entry>(where.second, Ad{{"GLIDEIN_Site", left.site}}),
                         .pilots = left.last_count};
    EntryDecision decision(plan);
    decision.not_sent = "the entry is no longer offered, or `entries` no longer selects it";
    rows.push_back(entry_json({&decision, Removal::no, left.problems, 0}, group.name(), {}));
  }
}

Json group_json(const GroupView& group, const Overview& overview, Detail detail) {
  const auto& plan = *group.decision->plan;
  const auto held = array_of(group.reasons, [](const auto& each) {
    const Reason reason{each.first, {}, {}, {}};
    return Json{{"rule", reason.rule()}, {"reason", reason.name()}, {"count", each.second}};
  });
  Json json{{"name", group.name()},
            {"view", to_string(plan.visibility)},
            {"idle_jobs", or_null(group.seen(plan.jobs.counts.idle))},
            {"unmatched_jobs", or_null(group.unmatched_jobs())},
            {"running_jobs", or_null(group.seen(plan.jobs.counts.running))},
            {"slots", or_null(group.seen(plan.slots.group.total))},
            {"pilots", pilots_json(group.pilots)},
            {"request", {{"idle", group.sent.idle}, {"max", group.sent.max}}},
            {"removals", {{"proposed", group.proposed}, {"permitted", group.permitted}, {"held", held}}},
            {"entry_count", plan.entries.size()},
            {"not_sent_count", group.not_sent},
            {"failing_factories", group.failing_factories},
            {"old_entry_count", group.old_entries.size()},
            {"old_request", {{"idle", group.old_sent.idle}, {"max", group.old_sent.max}}}};
  if (detail == Detail::brief) return json;

  const auto row = [&](const EntryView& view) {
    return entry_json(view, group.name(), overview.status.input->orders);
  };
  json["entries"] = array_of(group.entries, row);
  add_stranded_rows(json["entries"], group, overview.problems);
  json["old_entries"] = array_of(group.old_entries, [&](const EntryView& view) {
    auto old = row(view);
    old["as_of"] = format_time(view.as_of);
    return old;
  });
  return json;
}

/// False while a Factory fails, since its entries are unknown then.
bool covers_no_entry(const Scope& scope, const Overview& overview) {
  return !overview.groups.empty() && std::ranges::all_of(overview.groups, [&](const auto& group) {
    return group.failing_factories.empty() && std::ranges::none_of(group.entries, [&](const EntryView& view) {
             return scope.covers(group.name(), *view.decision->plan->entry);
           });
  });
}

Json orders_json(const Overview& overview) {
  const auto order = [&](std::string_view kind, const Scope& scope, std::optional<UnixTime> end) {
    Json json{{"kind", kind}, {"scope", cycle::describe(scope)}, {"until", time_json(end)}};
    if (covers_no_entry(scope, overview)) json["covers_no_entry"] = true;
    return json;
  };
  auto json = array_of(overview.status.orders.downtimes, [&](const Downtime& downtime) {
    auto down = order("down", downtime.scope, downtime.end);
    if (!downtime.reason.empty()) down["reason"] = downtime.reason;
    if (downtime.configured) down["configured"] = true;
    if (downtime.start > overview.status.now.unix_time) down["from"] = format_time(downtime.start);
    return down;
  });
  for (const auto& drain : overview.status.orders.drains)
    json.push_back(order(drain.level == Removal::all ? "drain_all" : "drain", drain.scope, drain.end));
  return json;
}

Json requests_json(const Headline& headline, Detail detail) {
  const auto obstacle_json = [](const Headline::Obstacle& each) {
    return Json{
        {"name", each.name}, {"entry_count", each.entries}, {"detail", each.detail}, {"remedy", each.remedy}};
  };
  return {{"state", to_string(headline.state)},
          {"summary", headline.summary},
          {"sent", headline.sent},
          {"idle_pilots", headline.idle_pilots},
          {"obstacle_count", headline.obstacles.size()},
          {"obstacles", array_of(bounded(headline.obstacles, detail), obstacle_json)}};
}

Json withdrawal_json(const std::pair<const std::string, std::optional<Failure>>& withdrawal) {
  const auto& [collector, failure] = withdrawal;
  return {{"factory", collector}, {"failure", failure ? Json(failure->detail) : Json()}};
}

Json sick_site_json(const SickSite& site) {
  return {{"site", site.site},
          {"entry_count", site.entries},
          {"group", site.where.first},
          {"entry", site.where.second.name},
          {"problem", problem_json(site.problem)}};
}

/// The rarest first, so that one message a thousand times over hides no other.
Json warning_kinds_json(const Warnings& warnings, Detail detail) {
  std::map<Warning::Topic, std::vector<std::size_t>> by_topic;
  for (std::size_t i = 0; i < warnings.size(); ++i) by_topic[warnings[i].topic()].push_back(i);
  const auto values = by_topic | std::views::values;
  std::vector kinds(values.begin(), values.end());
  std::ranges::stable_sort(kinds, {}, [](const auto& indexes) { return indexes.size(); });
  return array_of(bounded(kinds, detail), [&](const auto& indexes) {
    Json kind{{"count", indexes.size()}, {"example", warnings[indexes.front()].text}};
    if (detail == Detail::full) kind["indexes"] = indexes;
    return kind;
  });
}

}  // namespace

std::string to_json(const cycle::Status& status, Detail detail, const Observations& observed) {
  const Overview overview(status, observed);
  const auto sick = sick_sites(overview.problems);
  return dump(
      {{"name", status.config->name},
       {"version", GLIDEPATH_VERSION},
       {"pid", ::getpid()},
       {"role", overview.role()},
       {"time", format_time(status.now.unix_time)},
       {"interval_seconds", status.config->interval.count()},
       {"cycle", status.cycle},
       {"config_hash", fmt::format("{:016x}", status.config->text_hash)},
       {"reload_error", or_null(observed.reload_error)},
       {"dropped_log_lines", status.dropped_log_lines},
       {"withdrawing", array_of(status.withdrawing, withdrawal_json)},
       {"phase_seconds",
        {{"observe", seconds_json(status.timing.observe)},
         {"plan", seconds_json(status.timing.plan)},
         {"gate", seconds_json(status.timing.gate)},
         {"publish", seconds_json(status.timing.publish)}}},
       {"requests", requests_json(headline_of(overview), detail)},
       {"gate",
        {{"open", status.gate_reasons.empty()}, {"reasons", array_of(status.gate_reasons, reason_json)}}},
       {"sick_site_count", sick.size()},
       {"sick_sites", array_of(bounded(sick, detail), sick_site_json)},
       {"sources", array_of(overview.sources, [&](const auto& each) { return source_json(status, each); })},
       {"credentials", array_of(overview.credentials, credential_json)},
       {"orders", orders_json(overview)},
       {"groups",
        array_of(overview.groups, [&](const auto& each) { return group_json(each, overview, detail); })},
       {"warning_count", status.warnings.size()},
       {"warning_kinds", warning_kinds_json(status.warnings, detail)},
       {"warnings", array_of(bounded(status.warnings, detail), &Warning::text)}});
}

}  // namespace glidepath::report
